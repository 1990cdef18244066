from notion_fleet.extras.mail.workers.read_dmarc_report import read_dmarc_report
from notion_fleet.transports.http import WorkerFunction

handler = WorkerFunction(read_dmarc_report)
