from notion_fleet.teamwork.snapshots.workers.publish_snapshot import publish_snapshot
from notion_fleet.transports.http import WorkerFunction

handler = WorkerFunction(publish_snapshot)
