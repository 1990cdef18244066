from notion_fleet.monitor.costs.workers.forecast_credits import forecast_credits
from notion_fleet.transports.http import WorkerFunction

handler = WorkerFunction(forecast_credits)
