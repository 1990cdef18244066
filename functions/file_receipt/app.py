from notion_fleet.extras.filing.workers.file_receipt import file_receipt
from notion_fleet.transports.http import WorkerFunction

handler = WorkerFunction(file_receipt)
