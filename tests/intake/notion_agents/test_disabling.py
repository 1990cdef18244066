import pytest

from notion_fleet_sandbox.standin.faults import Fault


def then_check(box, worker):
    box.ok(worker, agent_name="Scout")
    box.recover(ticks=1)


def test_a_pause_disables_it_in_notion_only_where_fleet_toml_asks(box, scout):
    then_check(box, "pause-agent")
    assert scout.in_notion == "active"

    scout.apply("pause_in_notion = true")
    box.recover(ticks=1)
    assert scout.in_notion == "disabled"

    then_check(box, "resume-agent")
    assert (scout.in_notion, scout.subjects) == ("active", [])


@pytest.mark.parametrize("reason", ["disabled_from_agent_settings", "disabled_from_api"])
def test_we_enable_only_what_we_disabled(box, scout, reason):
    scout.apply("pause_in_notion = true")
    scout.agents.pause(scout.id, reason)

    then_check(box, "pause-agent")
    then_check(box, "resume-agent")

    assert (scout.in_notion, scout.status["state"]) == ("disabled", "failed")


def test_a_person_who_enables_it_is_not_overruled(box, scout):
    scout.apply("pause_in_notion = true")
    then_check(box, "pause-agent")

    scout.agents.change(scout.id, status="active", pause_reason=None)
    box.recover(ticks=1)

    assert scout.in_notion == "active"


def test_one_that_was_disabled_by_a_call_with_no_answer_is_still_enabled_again(box, scout):
    scout.apply("pause_in_notion = true")
    box.ok("pause-agent", agent_name="Scout")
    box.notion.inject(
        Fault.SAVED_THEN_DROPPED, times=None, when=lambda call: call.path == f"agents/{scout.id}"
    )
    box.tick()
    assert scout.in_notion == "disabled"

    then_check(box, "resume-agent")
    assert scout.in_notion == "active"


def test_one_that_we_cannot_enable_again_is_a_problem(box, scout):
    scout.apply("pause_in_notion = true")
    then_check(box, "pause-agent")
    box.ok("resume-agent", agent_name="Scout")
    box.notion.inject(Fault.REFUSED, times=None, when=lambda c: c.path == f"agents/{scout.id}")
    for minute in range(15, 40, 5):
        box.tick(f"2027-01-13 08:{minute}")

    assert (scout.in_notion, box.ok("get-fleet-status")["healthy"]) == ("disabled", False)

    box.recover()
    assert (scout.in_notion, box.ok("get-fleet-status")["healthy"]) == ("active", True)
