from notion_fleet.extras.consultancy.workers.write_client_report import write_client_report
from notion_fleet.transports.http import WorkerFunction

handler = WorkerFunction(write_client_report)
