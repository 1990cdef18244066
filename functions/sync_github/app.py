from notion_fleet.extras.github.workers.sync_github import sync_github
from notion_fleet.transports.http import WorkerFunction

handler = WorkerFunction(sync_github)
