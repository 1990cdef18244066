from notion_fleet.transports.http import WorkerFunction
from notion_fleet.upkeep.retention.workers.archive_old_digests import archive_old_digests

handler = WorkerFunction(archive_old_digests)
