from notion_fleet.teamwork.upstream.workers.check_upstream_status import check_upstream_status
from notion_fleet.transports.http import WorkerFunction

handler = WorkerFunction(check_upstream_status)
