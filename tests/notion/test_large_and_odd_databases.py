"""Capped queries, wikis, archived pages and missing capabilities, through the workers."""

from datetime import timedelta

import pytest

from notion_fleet.fleet.file import default_fleet_text
from notion_fleet_sandbox.rows import RowMaker
from notion_fleet_sandbox.standin.capabilities import Capability
from tests.support.pages import title_of


@pytest.fixture
def docs(box):
    return box.sandbox.operator.begin(60).notion.database("docs")


@pytest.mark.parametrize("newest_first", [False, True])
@pytest.mark.parametrize("on_every_page", [False, True])
def test_every_row_beyond_a_querys_cap_is_read_once(box, docs, on_every_page, newest_first):
    add = RowMaker(box.sandbox)
    made = [add("docs", "Note", box.clock.now() - timedelta(minutes=n // 7)) for n in range(330)]
    box.notion.result_limit, box.notion.incomplete_on_every_page = 150, on_every_page

    read = [row.page.id for row in docs.rows(newest_first=newest_first)]

    assert sorted(read) == sorted(page.id for page in made)


@pytest.mark.parametrize("on_every_page", [False, True])
def test_a_cap_within_one_minute_gives_all_that_notion_does_and_says_so(box, on_every_page):
    add, now = RowMaker(box.sandbox), box.clock.now()
    for _ in range(160):
        add("docs", "Note", now)
    box.notion.result_limit, box.notion.incomplete_on_every_page = 150, on_every_page

    reply = box.ok("audit-docs")

    assert (reply["status_value"], reply["finding_counts"]) == ("partial", {"orphan_doc": 150})


def test_a_wiki_is_read_like_any_database(box):
    box.notion.make_wiki(box.sandbox.databases["docs"], holding=box.sandbox.databases["projects"])
    box.type_page("GitHub Sync — 2027-01-13", "Sync Status: ✅ Complete")
    box.type_page("Handbook")

    assert box.check()["status"] == "complete"
    assert box.ok("audit-docs")["finding_counts"] == {"orphan_doc": 1}


def test_a_handoff_is_not_added_to_an_archived_task(box):
    archived = box.handoff("First")["task_id"]
    box.edit_page(archived, is_archived=True)

    reply = box.handoff("Second")

    assert (reply["task_created"], reply["task_id"] != archived) == (True, True)
    assert "Second" not in "".join(box.lines(archived))


def test_an_archived_row_of_the_agent_registry_is_replaced(box):
    def visible():
        rows = (row for row in box.rows("agent_registry") if not row["is_archived"])
        return [row for row in rows if title_of(row) == "GitHub Insyncerator"]

    box.tick()
    box.edit_page(visible()[0]["id"], is_archived=True)
    box.digest()
    box.recover(ticks=1)

    assert len(visible()) == 1


def test_without_user_information_a_page_arrives_without_its_mention(box):
    box.apply(f'operator = "{box.notion.person_id}"\n{default_fleet_text()}')
    box.notion.capabilities.remove(Capability.USERS)

    reply = box.ok("compose-morning-briefing", apply=True)

    assert reply["page_url"]
    assert "user information" in "".join(reply["warnings"])


@pytest.mark.parametrize("missing", [Capability.READ, Capability.INSERT])
def test_a_missing_capability_is_named_and_once_granted_the_digest_is_there_once(box, missing):
    box.digest(summary="So that the schema is known.")
    box.notion.capabilities.remove(missing)

    reply = box.digest()

    assert (reply.status, "read, insert and update" in reply["error"]) == (202, True)
    box.notion.capabilities.add(missing)
    box.recover(ticks=1)
    assert (len(box.rows()), box.ok("list-deliveries")["deliveries"]) == (2, [])
