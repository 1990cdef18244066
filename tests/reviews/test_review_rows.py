import json
from datetime import timedelta

import pytest

from notion_fleet.reviews.records import ResolvedItem
from notion_fleet.reviews.rows.records import OpenReviewRow
from notion_fleet_sandbox.standin.faults import Fault
from tests.support import bodies
from tests.support.pages import cell, is_create, is_query, rich, title_of

SYNC = "GitHub Insyncerator"
ONE_AGENT = f"""
[[agents]]
name = "{SYNC}"
emoji = "🐙"
digest_types = ["GitHub Sync"]

[[agents]]
name = "Home"
emoji = "🏠"
digest_types = ["Home"]
database = "home_docs"
"""


@pytest.fixture(autouse=True)
def _two_agents(box):
    box.apply(ONE_AGENT)


def ask(box, *questions, agent=SYNC):
    written = box.digest(agent, needs_review=bodies.reviews(*questions))
    box.recover(ticks=1)
    return written


def fill_in(box, row, done=True, answer=None):
    typed = {"Answer": {"rich_text": rich(answer)}} if answer else {}
    box.edit_page(row["id"], properties={"Done": {"checkbox": done}, **typed})
    box.recover(ticks=1)


def open_items(box):
    return box.ok("list-review-items")["items"]


def answers(box):
    return [each["answer"] for each in box.ok("start-agent-run", agent_name=SYNC)["answers"]]


def test_ticking_done_resolves_the_item_and_its_answer_reaches_the_agent_once(box):
    written = ask(box, "Archive it?", "Rename it?")
    row, other = sorted(box.rows("reviews"), key=title_of)
    assert (title_of(row), cell(row, "Agent")) == ("Archive it?", SYNC)
    assert cell(row, "Source") == written["page_url"]

    fill_in(box, other, done=False, answer="Half a thou")
    fill_in(box, row, answer="Yes")
    box.recover()

    assert [item["description"] for item in open_items(box)] == ["Rename it?"]
    assert (answers(box), len(box.rows("reviews"))) == (["Yes"], 2)


def test_an_answer_typed_after_the_tick_is_not_lost(box):
    ask(box, "Archive it?")
    fill_in(box, box.rows("reviews")[0])
    box.clock.advance(days=2)

    fill_in(box, box.rows("reviews")[0], answer="Yes")

    assert answers(box) == ["Yes"]


def test_resolving_elsewhere_ticks_the_row_and_a_new_raising_gets_a_new_one(box):
    ask(box, "Archive it?")
    box.ok("resolve-review-item", id=open_items(box)[0]["id"])

    ask(box, "Archive it?")
    box.recover()

    assert sorted(cell(row, "Done") for row in box.rows("reviews")) == [False, True]
    assert len(open_items(box)) == 1


def test_a_tick_during_an_outage_counts_after_it(box):
    ask(box, "Archive it?")
    box.edit_page(box.rows("reviews")[0]["id"], properties={"Done": {"checkbox": True}})
    box.notion.inject(Fault.HTML_502, times=None)
    for _ in range(2):
        box.clock.advance(hours=1)
        box.tick()

    box.recover(ticks=1)

    assert open_items(box) == []


def test_a_row_whose_making_was_not_confirmed_is_made_once(box):
    box.tick()
    box.digest(needs_review=bodies.reviews("Archive it?"))
    box.notion.query_lag = timedelta(seconds=30)
    box.notion.inject(Fault.SAVED_THEN_503, when=is_create)
    box.tick()

    fill_in(box, box.rows("reviews")[0], answer="Yes")
    box.recover()

    assert (len(box.rows("reviews")), open_items(box), answers(box)) == (1, [], ["Yes"])


def test_a_row_in_the_trash_resolves_nothing_and_breaks_nothing(box):
    ask(box, "Archive it?")
    box.edit_page(box.rows("reviews")[0]["id"], in_trash=True)
    box.recover(ticks=1)

    assert box.ok("resolve-review-item", id=open_items(box)[0]["id"])["resolved"]
    box.recover(ticks=1)
    assert box.alerts == []


def test_an_open_item_whose_row_was_deleted_gets_a_new_one(box):
    ask(box, "Archive it?", "Rename it?")
    for _ in range(2):
        box.edit_page(min(box.rows("reviews"), key=title_of)["id"], in_trash=True)
        box.recover()
        assert sorted(map(title_of, box.rows("reviews"))) == ["Archive it?", "Rename it?"]

    fill_in(box, min(box.rows("reviews"), key=title_of), answer="Yes")
    assert (len(open_items(box)), answers(box)) == (1, ["Yes"])


def test_a_row_that_was_ticked_and_deleted_at_once_still_counts(box):
    ask(box, "Archive it?")
    row_id = box.rows("reviews")[0]["id"]
    typed = {"Done": {"checkbox": True}, "Answer": {"rich_text": rich("Yes")}}
    box.edit_page(row_id, properties=typed)
    box.edit_page(row_id, in_trash=True)

    box.recover()

    assert (open_items(box), answers(box), box.rows("reviews")) == ([], ["Yes"], [])


def test_a_personal_items_row_has_a_link_and_none_of_its_text(box):
    written = ask(box, "Biopsy " * 100, agent="Home")

    (row,) = box.rows("reviews")
    assert "Biopsy" not in json.dumps([row, box.notion.blocks(row["id"])])
    assert cell(row, "Source").endswith(f"/{written['page_id']}")


def test_a_database_without_done_is_reported(box):
    box.change_columns("reviews", {"Done": None})

    ask(box, "Archive it?")

    assert 'no "Done" column' in box.alerts[0]["message"]


def quiet_checks(box, count, minutes=5):
    """The most calls to Notion that one made. Each must be a query."""
    most = 0
    for _ in range(count):
        box.clear_calls()
        box.clock.advance(minutes=minutes)
        box.sandbox.functions.invoke("check-health", {})
        assert all(map(is_query, box.notion.calls))
        most = max(most, len(box.notion.calls))
    return most


def test_every_quiet_check_makes_two_more_queries_and_they_still_find_deleted_rows(box):
    alike = "The same long beginning. " * 20
    ask(box, *(f"{alike}{n}" for n in range(105)), *(f"Question {n}" for n in range(100)))
    box.recover()
    titles = sorted(map(title_of, box.rows("reviews")))
    assert len(titles) == 205

    assert quiet_checks(box, 13, minutes=120) == len(box.fleet.digest_databases) + 2

    for row in box.rows("reviews")[::20]:
        box.edit_page(row["id"], in_trash=True)
    box.recover(ticks=9)
    assert sorted(map(title_of, box.rows("reviews"))) == titles


def test_the_same_question_from_many_agents_does_not_swell_the_query(box):
    box.apply(ONE_AGENT + "".join(f'[[agents]]\nname = "Agent {n}"\n' for n in range(30)))
    asking = {"status_value": "ok", "needs_review": bodies.reviews("Go?")}
    for n in range(30):
        box.ok("write-agent-digest", agent_name=f"Agent {n}", **asking)
    box.recover(ticks=3)
    box.edit_page(box.rows("reviews")[0]["id"], in_trash=True)

    box.notion.result_limit = 25  # a query that matches more cannot be read
    box.recover()

    box.notion.reset_switches()
    assert len(box.rows("reviews")) == 30


@pytest.mark.parametrize("text", ["Ask Dana first ", "", "Long " * 390])
@pytest.mark.parametrize(("column", "kind"), [("Name", "title"), ("Agent", "rich_text")])
def test_a_row_that_was_reworded_is_kept_and_then_costs_nothing(box, column, kind, text):
    ask(box, "Archive it?")
    (row,) = box.rows("reviews")
    box.edit_page(row["id"], properties={column: {kind: rich(text) if text else []}})
    box.recover(ticks=1)

    assert quiet_checks(box, 1) == len(box.fleet.digest_databases) + 2
    assert [each["id"] for each in box.rows("reviews")] == [row["id"]]
    (kept,) = box.sandbox.operator.store(10).query(OpenReviewRow.all())
    assert len(kept.model_dump_json()) < 1000  # every check reads it


@pytest.mark.dynamodb
@pytest.mark.parametrize("is_deleted", [False, True])
@pytest.mark.parametrize("partition", ["ANSWERS#", "REVIEW-INDEX", "REVIEW-ROW#"])
def test_an_answer_arrives_once_whichever_write_fails(box, partition, is_deleted):
    ask(box, "Archive it?")
    row_id = box.rows("reviews")[0]["id"]
    typed = {"Done": {"checkbox": True}, "Answer": {"rich_text": rich("Yes")}}
    box.edit_page(row_id, properties=typed, in_trash=is_deleted)

    def is_that_write(call):
        return call.operation.startswith(("Put", "TransactWrite")) and partition in str(
            call.parameters
        )

    box.fail_aws({"__type": "InternalServerError"}, times=50, when=is_that_write, status=500)
    box.recover(ticks=1)
    assert not box.ok("get-fleet-status")["healthy"]
    box.heal_aws()
    box.recover()

    assert (open_items(box), answers(box)) == ([], ["Yes"])


def resolved_items(box):
    listed = box.ok("list-resolved-reviews")["items"]
    return [(each["description"], each["answer"], each["answer_given"]) for each in listed]


def test_a_draft_that_was_never_ticked_does_not_follow_the_final_answer(box):
    ask(box, "Archive it?")
    fill_in(box, box.rows("reviews")[0], done=False, answer="Maybe")

    box.ok("resolve-review-item", id=open_items(box)[0]["id"], answer="No")
    box.recover(ticks=3)

    assert (cell(box.rows("reviews")[0], "Done"), answers(box)) == (True, ["No"])


def test_an_answer_that_was_ticked_before_the_final_one_does_not_follow_it(box):
    ask(box, "Archive it?")
    typed = {"Done": {"checkbox": True}, "Answer": {"rich_text": rich("Maybe")}}
    box.edit_page(box.rows("reviews")[0]["id"], properties=typed)
    box.clock.advance(minutes=2)

    box.ok("resolve-review-item", id=open_items(box)[0]["id"], answer="No")
    box.recover()

    assert answers(box) == ["No"]


@pytest.mark.parametrize("is_from_an_earlier_release", [False, True])
def test_clearing_done_reopens_the_item_and_takes_its_answer_back(box, is_from_an_earlier_release):
    ask(box, "Archive it?")
    (row,), (item,) = box.rows("reviews"), open_items(box)
    fill_in(box, row, answer="Yes")
    assert resolved_items(box) == [("Archive it?", "Yes", False)]
    if is_from_an_earlier_release:
        store = box.sandbox.operator.store(10)
        store.commit(delete=list(store.query(ResolvedItem.all())))

    fill_in(box, row, done=False)
    box.recover()

    assert [(i["id"], i["raised_at"]) for i in open_items(box)] == [(item["id"], item["raised_at"])]
    assert [cell(each, "Done") for each in box.rows("reviews")] == [False]
    assert (answers(box), resolved_items(box)) == ([], [])
    fill_in(box, row, answer="No")
    assert (open_items(box), answers(box)) == ([], ["No"])
    assert resolved_items(box) == [("Archive it?", "No", True)]


@pytest.mark.parametrize(("ticks", "is_deleted"), [(0, False), (1, False), (1, True)])
def test_reopening_elsewhere_leaves_one_open_row_and_the_item_stays_open(box, ticks, is_deleted):
    ask(box, "Archive it?")
    item_id = open_items(box)[0]["id"]
    box.ok("resolve-review-item", id=item_id, answer="Yes")
    box.recover(ticks)
    box.edit_page(box.rows("reviews")[0]["id"], in_trash=is_deleted)

    reopened = [box.ok("reopen-review-item", id=item_id)["reopened"] for _ in range(2)]
    box.recover(ticks=3)

    assert (reopened, len(open_items(box)), answers(box)) == ([True, False], 1, [])
    assert [cell(each, "Done") for each in box.rows("reviews")] == [False]


def test_an_old_undo_does_not_reopen_an_item_that_was_resolved_again(box):
    ask(box, "Archive it?")
    item_id = open_items(box)[0]["id"]
    first = box.ok("resolve-review-item", id=item_id)["resolved_at"]
    box.ok("reopen-review-item", id=item_id, resolved_at=first)
    box.clock.advance(minutes=1)
    box.ok("resolve-review-item", id=item_id, answer="No")

    assert not box.ok("reopen-review-item", id=item_id, resolved_at=first)["reopened"]
    assert answers(box) == ["No"]
