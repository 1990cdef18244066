from notion_fleet.extras.mail.workers.get_routing_stats import get_routing_stats
from notion_fleet.transports.http import WorkerFunction

handler = WorkerFunction(get_routing_stats)
