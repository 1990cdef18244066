"""A page that Notion shows only after it was written again."""

from datetime import timedelta

import pytest

from notion_fleet_sandbox.standin.faults import Fault


def deliver(box, minutes):
    box.clock.advance(minutes=minutes)
    box.sandbox.functions.invoke("deliver-waiting", {})


def shown(box):
    return [row["id"] for row in box.rows() if not row["in_trash"]]


@pytest.fixture
def copies(box):
    box.notion.query_lag = timedelta(minutes=20)
    box.notion.inject(Fault.SAVED_THEN_503, when=lambda call: call.path == "pages")
    assert box.digest().status == 202
    deliver(box, 5)
    first, second = shown(box)
    return first, second


def test_the_first_copy_is_trashed_once_it_shows_and_the_looking_ends(box, copies):
    deliver(box, 5)
    assert shown(box) == list(copies)

    deliver(box, 20)
    assert shown(box) == [copies[1]]

    deliver(box, 24 * 60)
    box.clear_calls()
    deliver(box, 24 * 60)
    assert box.notion.calls == []


def test_a_copy_that_a_person_has_edited_stays(box, copies):
    box.edit_block(copies[0], 3, "My note")
    deliver(box, 30)

    assert shown(box) == list(copies)


def test_the_last_copy_stays_if_a_person_has_trashed_the_other(box, copies):
    box.edit_page(copies[1], in_trash=True)
    deliver(box, 30)

    assert shown(box) == [copies[0]]


def test_the_copy_is_trashed_also_if_the_health_check_sees_it_first(box, copies):
    box.clock.advance(minutes=30)
    box.sandbox.functions.invoke("check-health", {})
    deliver(box, 5)

    assert shown(box) == [copies[1]]
    assert len(box.ok("get-run-history", agent_name="GitHub Insyncerator")["runs"]) == 1
