from datetime import timedelta

import pytest

from notion_fleet_sandbox.standin.faults import Fault
from tests.support.pages import cell


@pytest.fixture(autouse=True)
def _one_agent(box):
    box.apply('[[agents]]\nname = "Backup"\nemoji = "💾"\ndigest_types = ["Backup"]')


def row(box):
    (only,) = box.rows("agent_registry")
    return only


def set_box(box, ticked):
    box.edit_page(row(box)["id"], properties={"Paused": {"checkbox": ticked}})
    box.recover(ticks=1)


def proceeds(box):
    return box.ok("start-agent-run", agent_name="Backup")["proceed"]


def test_ticking_pauses_before_the_same_check_alerts_and_unticking_resumes(box):
    box.tick()
    box.digest("Backup", status_value="failed")

    set_box(box, True)
    assert (proceeds(box), cell(row(box), "State"), box.alerts) == (False, "suspended", [])

    set_box(box, False)
    assert (proceeds(box), len(box.alerts)) == (True, 1)


def test_ticking_and_unticking_leave_a_planned_holiday(box):
    box.tick()
    box.ok("pause-agent", agent_name="Backup", **{"from": "2027-02-01", "until": "2027-02-10"})

    set_box(box, True)
    assert proceeds(box) is False
    set_box(box, False)
    assert proceeds(box) is True

    box.at("2027-02-02 12:00")
    assert proceeds(box) is False


def test_the_box_follows_a_pause_made_elsewhere_even_when_queries_lag(box):
    box.tick()
    box.notion.query_lag = timedelta(minutes=2)
    box.ok("pause-agent", agent_name="Backup", until="2027-01-14")
    box.tick()
    box.tick()
    assert (cell(row(box), "Paused"), proceeds(box)) == (True, False)

    box.tick("2027-01-14 00:01")
    box.tick()
    assert (cell(row(box), "Paused"), proceeds(box)) == (False, True)


def test_deleting_a_ticked_row_or_the_column_resumes_nobody(box):
    box.tick()
    set_box(box, True)

    box.edit_page(row(box)["id"], in_trash=True)
    box.recover()
    assert (cell(row(box), "Paused"), proceeds(box)) == (True, False)

    box.change_columns("agent_registry", {"Paused": None})
    box.recover()
    assert (proceeds(box), box.alerts) == (False, [])


def test_a_registry_without_the_column_works_and_takes_it_up_once_it_is_added(box):
    box.change_columns("agent_registry", {"Paused": None})
    box.ok("pause-agent", agent_name="Backup")
    box.tick()
    assert (cell(row(box), "State"), box.alerts) == ("suspended", [])

    box.change_columns("agent_registry", {"Paused": {"checkbox": {}}})
    box.tick("2027-01-13 09:10")

    assert (cell(row(box), "Paused"), proceeds(box)) == (True, False)


@pytest.mark.parametrize("is_paused", [False, True])
def test_our_own_write_with_no_answer_is_not_taken_for_the_operators(box, is_paused):
    def set_paused(wanted):
        box.ok("pause-agent" if wanted else "resume-agent", agent_name="Backup")

    box.tick()
    set_paused(is_paused)
    box.recover(ticks=1)
    set_paused(not is_paused)
    box.notion.inject(Fault.SAVED_THEN_503, times=None, when=lambda call: call.method == "PATCH")
    box.tick()
    assert cell(row(box), "Paused") != is_paused

    set_paused(is_paused)
    box.recover()

    assert (cell(row(box), "Paused"), proceeds(box)) == (is_paused, not is_paused)
    set_box(box, not is_paused)
    assert proceeds(box) == is_paused


def test_a_tick_counts_after_a_write_of_ours_that_never_arrived(box):
    box.tick()
    box.ok("pause-agent", agent_name="Backup")
    box.notion.inject(Fault.UNAVAILABLE, times=None, when=lambda call: call.method == "PATCH")
    box.tick()
    box.ok("resume-agent", agent_name="Backup")
    box.recover(ticks=1)

    set_box(box, True)

    assert not proceeds(box)
