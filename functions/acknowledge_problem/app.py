from notion_fleet.monitor.runs.workers.acknowledge_problem import acknowledge_problem
from notion_fleet.transports.http import WorkerFunction

handler = WorkerFunction(acknowledge_problem)
