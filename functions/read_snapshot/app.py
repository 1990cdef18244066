from notion_fleet.teamwork.snapshots.workers.read_snapshot import read_snapshot
from notion_fleet.transports.http import WorkerFunction

handler = WorkerFunction(read_snapshot)
