from notion_fleet.teamwork.run_start.workers.start_agent_run import start_agent_run
from notion_fleet.transports.http import WorkerFunction

handler = WorkerFunction(start_agent_run)
