from notion_fleet.extras.filing.workers.add_to_trip import add_to_trip
from notion_fleet.transports.http import WorkerFunction

handler = WorkerFunction(add_to_trip)
