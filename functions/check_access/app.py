from notion_fleet.transports.http import WorkerFunction
from notion_fleet.upkeep.access_check.workers.check_access import check_access

handler = WorkerFunction(check_access)
