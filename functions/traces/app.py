from notion_fleet.transports.traces import TracesFunction

handler = TracesFunction()
