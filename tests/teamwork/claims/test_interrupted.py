"""A claim whose run did not finish tells a later run to finish the work."""

import pytest

INBOX = "Inbox Manager"


def told(box, story):
    """`interrupted` for each claim of a story. A number is that many minutes."""
    answers = []
    for step in story.split():
        box.clock.advance(minutes=int(step) if step.isdigit() else 1)
        if step == "claim":
            reply = box.post("claim-item", {"agent_name": INBOX, "key": "message-1"})
            assert (reply["granted"], reply["is_repeat"]) == (True, bool(answers))
            answers.append(reply["interrupted"])
        elif step == "start":
            box.ok("start-agent-run", agent_name=INBOX)
        elif not step.isdigit():
            assert box.digest(INBOX, status_value=step).status == 200
    return answers[1:]


@pytest.mark.parametrize(
    "story",
    [
        "start claim failed start claim",
        "start claim partial start claim",
        "start claim 300 start claim",
        "start 50 claim 10 start claim",
        "claim failed claim",
        "claim 300 claim",
        "start claim failed start complete start claim",
        "start claim 300 start complete start claim",
        "start claim 15 start complete 60 start claim",
        "claim 300 complete claim",
    ],
)
def test_a_run_that_failed_or_timed_out_is_interrupted_whatever_ran_since(box, story):
    assert told(box, story) == [True]


@pytest.mark.parametrize(
    "story",
    [
        "start claim claim",
        "start claim 15 start claim",
        "start claim complete 300 start claim",
        "start claim 90 complete start claim",
        "start claim complete start failed start claim",
        "start failed start claim claim",
        "start 300 claim claim",
        "claim complete 300 claim",
    ],
)
def test_a_run_that_is_going_or_has_finished_is_not(box, story):
    assert told(box, story) == [False]


def test_it_stays_interrupted_until_a_run_that_was_told_finishes(box):
    story = "start claim failed start claim claim 300 start claim complete start claim"

    assert told(box, story) == [True, True, True, False]


def test_another_agent_is_still_refused(box):
    told(box, "start claim failed")

    reply = box.post("claim-item", {"agent_name": "Personal Ops Manager", "key": "message-1"})

    assert (reply["granted"], reply["interrupted"]) == (False, False)


def test_a_good_audit_does_not_cover_for_the_same_runs_failed_digest(box):
    agent = "Home & Life Watcher"
    claim = {"agent_name": agent, "key": "message-1"}
    box.post("claim-item", claim)
    assert box.ok("audit-tasks", agent_name=agent, apply=True)["status_value"] == "complete"
    box.digest(agent, status_value="failed")

    assert box.post("claim-item", claim)["interrupted"] is True
