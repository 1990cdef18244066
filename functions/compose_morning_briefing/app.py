from notion_fleet.transports.http import WorkerFunction
from notion_fleet.views.briefing.workers.compose_morning_briefing import compose_morning_briefing

handler = WorkerFunction(compose_morning_briefing)
