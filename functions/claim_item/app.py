from notion_fleet.teamwork.claims.workers.claim_item import claim_item
from notion_fleet.transports.http import WorkerFunction

handler = WorkerFunction(claim_item)
