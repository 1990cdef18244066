from notion_fleet.reviews.workers.list_resolved_reviews import list_resolved_reviews
from notion_fleet.transports.http import WorkerFunction

handler = WorkerFunction(list_resolved_reviews)
