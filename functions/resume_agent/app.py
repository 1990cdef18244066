from notion_fleet.monitor.runs.workers.resume_agent import resume_agent
from notion_fleet.transports.http import WorkerFunction

handler = WorkerFunction(resume_agent)
