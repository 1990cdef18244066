from notion_fleet.intake.digests.workers.write_agent_digest import write_agent_digest
from notion_fleet.transports.http import WorkerFunction

handler = WorkerFunction(write_agent_digest)
