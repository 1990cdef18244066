from functools import partial

import pytest

INBOX, HOME = "Inbox Manager", "Personal Ops Manager"


def claim(box, agent, starts_at=None, **more):
    item = {"event": {"uid": "standup", "starts_at": starts_at}} if starts_at else {"key": "trip"}
    return box.post("claim-item", {"agent_name": agent, **item, **more})


def test_the_first_to_ask_owns_it_and_asking_again_is_a_repeat(box):
    replies = [claim(box, agent) for agent in (INBOX, HOME, INBOX)]

    assert [(r["granted"], r["owner"], r["is_repeat"]) for r in replies] == [
        (True, INBOX, False),
        (False, INBOX, False),
        (True, INBOX, True),
    ]


def test_one_instant_is_one_event_and_each_occurrence_its_own(box):
    claim(box, INBOX, "2027-01-14T09:00:00-06:00")

    for same in ("2027-01-14T15:00:00Z", "2027-01-14T16:00+01:00", "2027-01-14 09:00"):
        assert claim(box, HOME, same)["granted"] is False
    assert claim(box, HOME, "2027-01-21T09:00:00-06:00")["granted"] is True


def test_32_callers_racing_for_one_event_leave_one_owner(box, fleet):
    names = [agent.name for agent in fleet.agents * 3][:32]

    replies = box.at_once([partial(claim, box, name, "2027-01-14T09:00") for name in names])

    (owner,) = {reply["owner"] for reply in replies}
    assert [reply["granted"] for reply in replies] == [name == owner for name in names]
    assert sum(reply["granted"] and not reply["is_repeat"] for reply in replies) == 1


def test_a_claim_expires_but_not_before_its_event(box):
    claim(box, INBOX)
    claim(box, INBOX, "2027-03-01T09:00")
    box.clock.advance(days=6, hours=23)
    assert claim(box, HOME)["granted"] is False

    box.clock.advance(hours=2)

    assert (claim(box, HOME)["granted"], claim(box, HOME, "2027-03-01T09:00")["granted"]) == (
        True,
        False,
    )


def test_only_the_owner_can_release_it(box):
    claim(box, INBOX)

    assert [claim(box, agent, release=True)["released"] for agent in (HOME, INBOX, INBOX)] == [
        False,
        True,
        False,
    ]
    assert claim(box, HOME)["granted"] is True


@pytest.mark.parametrize(
    "item", [{}, {"key": " "}, {"key": "a", "event": {"uid": "b", "starts_at": "2027-01-14"}}]
)
def test_it_takes_a_key_or_an_event(box, item):
    reply = box.post("claim-item", {"agent_name": INBOX, **item})

    assert (reply.status, "either key or event" in reply["error"]) == (400, True)


def test_words_match_whatever_their_case_and_ids_only_exactly(box):
    for first, second, is_same in (
        ("Trip to Berlin", "trip  to berlin", True),
        ("AAMk", "aamk", False),
    ):
        box.post("claim-item", {"agent_name": INBOX, "key": first})

        assert box.post("claim-item", {"agent_name": HOME, "key": second})["granted"] != is_same
