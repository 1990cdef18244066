"""A stand-in for Notion's API, strict wherever Notion is known or suspected to be.

It judges `notion_fleet`, so it shares no code with it. Start reading at `server`.
"""
