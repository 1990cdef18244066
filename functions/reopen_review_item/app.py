from notion_fleet.reviews.workers.reopen_review_item import reopen_review_item
from notion_fleet.transports.http import WorkerFunction

handler = WorkerFunction(reopen_review_item)
