from notion_fleet.extras.consultancy.workers.score_client_health import score_client_health
from notion_fleet.transports.http import WorkerFunction

handler = WorkerFunction(score_client_health)
