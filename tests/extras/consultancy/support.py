"""Reading the audits' replies, and what they left in Notion."""

from datetime import timedelta

from tests.support.pages import is_query, title_of

AUDITOR = "Client Repo Auditor"
REQUESTS = {
    "audit-time-log": {},
    "audit-github-items": {},
    "audit-docs": {},
    "audit-tasks": {},
    "write-client-report": {"client": "Quillfeather Press"},
    "score-client-health": {"refresh_snapshots": True},
}


def found(box, reply):
    """Each finding as its rule and the title of its page."""
    titles = {row["url"]: title_of(row) for name in box.sandbox.databases for row in box.rows(name)}
    return sorted((each["rule"], titles.get(each["page_url"], "")) for each in reply["findings"])


def skipped(reply):
    return {each["rule"] for each in reply["skipped_rules"]}


def titles(box, database="docs"):
    return [title_of(row) for row in box.rows(database)]


def row(box, database, title):
    (only,) = (each for each in box.rows(database) if title_of(each) == title)
    return only


def writes(box):
    return [call for call in box.notion.calls if call.method != "GET" and not is_query(call)]


def query_of(box, database):
    source_id = box.source_id(database)
    return lambda call: call.path == f"data_sources/{source_id}/query"


def ago(box, **span):
    return box.clock.now() - timedelta(**span)


def cards(reply):
    return {card["client"]: card for card in reply["clients"]}
