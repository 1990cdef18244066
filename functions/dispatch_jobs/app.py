from notion_fleet.transports.schedule import ScheduledFunction
from notion_fleet.upkeep.jobs import dispatch_jobs

handler = ScheduledFunction(dispatch_jobs.run)
