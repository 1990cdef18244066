"""An audit that is sent again is no new run, whatever problem its agent has."""

from notion_fleet_sandbox.standin.faults import Fault
from tests.extras.consultancy.support import query_of
from tests.support.watching import status

LIBRARIAN = "Docs Librarian"


def test_a_repeat_of_a_good_audit_is_no_new_run_while_the_agent_is_suspect(box):
    box.apply(replace={'worker = "audit-docs"': 'worker = "audit-docs"\nexpect = ["rows >= 1"]'})
    for _ in range(4):
        box.clock.advance(minutes=2)
        box.ok("audit-docs", agent_name=LIBRARIAN, apply=True)

    runs = box.ok("get-run-history", agent_name=LIBRARIAN)["runs"]
    assert (status(box, LIBRARIAN)["state"], len(runs)) == ("suspect", 1)


def test_a_repeat_of_a_bad_audit_is_no_new_failure(box):
    box.notion.inject(Fault.UNAVAILABLE, None, query_of(box, "tasks"))
    pages = set()
    for _ in range(4):
        box.clock.advance(minutes=2)
        pages.add(box.ok("audit-tasks", apply=True)["page_url"])

    counts = [each["count"] for each in status(box, "Home & Life Watcher")["open_problems"]]
    assert (counts, len(pages)) == ([1], 1)
