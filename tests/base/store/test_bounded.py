"""No item grows past the table's limit, and no request grows with history."""

import random
from datetime import timedelta

import pytest

from notion_fleet.base.errors import TooLarge
from notion_fleet.monitor.runs.records import StoredRun, StoredRunSummary
from notion_fleet.monitor.runs.rules.reports import Client, Work
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary
from notion_fleet.monitor.runs.rules.tracking import Tracker
from notion_fleet.notion.schema_cache import CachedSchema
from tests.support import bodies
from tests.support.box import chicago
from tests.support.runs import a_report, a_run, reported
from tests.support.watching import SYNC

CHANCE = random.Random(0)


def noise(length):
    return "".join(chr(CHANCE.randrange(0x4E00, 0x9FFF)) for _ in range(length))


def flagged(flags):
    return {"flagged": flags, "flagged_count": len(flags)}


def add_runs(box, count, flags):
    """Straight into the table, since two hundred long digests would take a minute."""
    store, now = box.sandbox.operator.store(60), box.clock.now()
    runs = [
        a_run(SYNC.lower(), now - timedelta(minutes=count - n), n, **flagged(flags(n)))
        for n in range(count)
    ]
    for first in range(0, count, 50):
        store.commit(*(StoredRun(run=run) for run in runs[first : first + 50]))
    store.commit(StoredRunSummary(agent_id=SYNC.lower(), summary=AgentRunSummary(latest=runs[-1])))


def test_the_briefing_folds_200_digests_of_20_long_flags_and_counts_what_it_leaves_out(box):
    add_runs(box, 200, lambda _: ("The same each time", *(noise(100) * 3 for _ in range(19))))

    lines = box.lines(box.ok("compose-morning-briefing")["page_id"])

    assert any("200 runs, 4,000 flagged items" in line for line in lines)
    assert "The same each time (200 times)" in lines
    assert any(line.startswith("… and 3,781 more in") for line in lines)
    assert len(lines) < 40


@pytest.mark.dynamodb
def test_the_history_reads_no_more_than_it_lists(box):
    add_runs(box, 200, lambda _: ())
    box.clear_calls()

    reply = box.ok("get-run-history", agent_name=SYNC, limit=1)

    queries = [c.parameters for c in box.aws_calls if c.operation == "Query"]
    assert (len(reply["runs"]), reply["has_more"]) == (1, True)
    assert [query["Limit"] for query in queries] == [2, 1]


@pytest.mark.dynamodb
def test_an_item_that_is_raised_again_and_again_is_stored_once(box):
    for number in range(30):
        box.digest(summary=str(number), needs_review=bodies.reviews("Whose repo?"))
    (item,) = box.ok("list-review-items")["items"]
    box.clear_calls()

    box.ok("resolve-review-item", id=item["id"])

    (write,) = (c for c in box.aws_calls if c.operation == "TransactWriteItems")
    assert (item["times_raised"], len(write.parameters["TransactItems"])) == (30, 3)


def test_a_summary_stays_small_and_forgets_no_failure_however_many_clients_fail(fleet):
    tracker, summary = Tracker(fleet, fleet.find(SYNC)), AgentRunSummary()
    for number in range(400):
        at = chicago("2027-01-13 08:05") + timedelta(seconds=number)
        client = Client(id=f"{number:032}", name=noise(100))
        report = a_report(at, number, status="failed", work=Work(client=client))
        summary = reported(tracker, summary, report)

    item = StoredRunSummary(agent_id="a", summary=summary).to_item("1")

    assert sum(problem.times for problem in summary.open_problems) == 400
    assert len(item.data) < 120_000


def test_a_record_that_cannot_fit_says_so_and_not_that_the_table_is_busy(box):
    with pytest.raises(TooLarge, match="400 KB"):
        box.sandbox.operator.store(10).commit(
            CachedSchema(configured_id="a", json_text=noise(250_000))
        )
