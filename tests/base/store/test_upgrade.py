"""A table as release 06df42a left it at 18:45, with the states that it showed then."""

import json
from pathlib import Path

import pytest

from tests.support import bodies

STORED = json.loads((Path(__file__).parent / "format_1/troubled_fleet.json").read_text("utf-8"))


@pytest.fixture
def upgraded(box):
    for item in STORED["items"]:
        box.sandbox.operator.platform.aws("dynamodb").put_item(
            TableName=box.sandbox.stack_name, Item=item
        )
    box.sandbox.forget_caches()
    box.at("2027-01-13 18:46")
    return box


def states(box):
    agents = box.ok("get-fleet-status")["agents"]
    return {each["agent_name"]: [each["state"], each["consecutive_failures"]] for each in agents}


@pytest.mark.dynamodb
def test_every_agent_stands_as_it_did_and_no_alert_is_repeated(upgraded):
    assert {"failed", "missing", "timed_out"} <= {state for state, _ in STORED["states"].values()}
    assert states(upgraded) == STORED["states"]

    upgraded.recover()

    assert (states(upgraded), upgraded.alerts) == (STORED["states"], [])


@pytest.mark.dynamodb
def test_a_good_run_closes_what_the_release_left_open_and_is_told_once(upgraded):
    troubled = [name for name, (state, _) in STORED["states"].items() if state[0] in "fmt"]
    upgraded.tick()

    for name in troubled:
        upgraded.ok("start-agent-run", agent_name=name)
        upgraded.digest(name)
    upgraded.recover()

    assert {states(upgraded)[name][0] for name in troubled} == {"ok"}
    (alert,) = upgraded.alerts
    assert alert["message"].count("has recovered") == len(troubled)


@pytest.mark.dynamodb
def test_its_review_items_go_on_being_counted_and_can_be_resolved(upgraded):
    for summary in ("Again", "And again"):
        upgraded.digest(
            "Inbox Manager", summary=summary, needs_review=bodies.reviews("whose repo?")
        )
    (item,) = upgraded.ok("list-review-items", agent_name="Inbox Manager")["items"]

    assert item["times_raised"] == 5
    assert upgraded.ok("resolve-review-item", id=item["id"])["resolved"]
    assert upgraded.ok("list-review-items", agent_name="Inbox Manager")["total"] == 0


@pytest.mark.dynamodb
def test_its_personal_text_stays_personal_when_the_agent_moves(upgraded):
    upgraded.apply(replace={'["Personal Triage"]\ndatabase = "home_docs"': '["Personal Triage"]'})

    assert "Biopsy" not in str(upgraded.ok("compose-morning-briefing", apply=False))
