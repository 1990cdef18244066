import pytest

from tests.support.times import SPELLINGS

INBOX, HOME = "Inbox Manager", "Personal Ops Manager"


def claim(box, agent, starts_at, **beside):
    event = {"uid": "standup", "starts_at": starts_at, **beside}
    return box.post("claim-item", {"agent_name": agent, "event": event})


def test_an_event_is_granted_once_however_its_start_is_spelt(box):
    claim(box, INBOX, "2027-01-13T07:00")

    replies = [claim(box, HOME, text, **beside) for text, beside in SPELLINGS]

    assert [(r["granted"], r["warnings"]) for r in replies] == [(False, [])] * len(SPELLINGS)


def test_an_all_day_event_is_one_event_in_every_zone(box):
    claim(box, INBOX, "2027-01-14")

    assert claim(box, HOME, {"date": "2027-01-14", "timeZone": "Asia/Tokyo"})["granted"] is False


@pytest.mark.parametrize("zone", ["IST", "Europe/Berln", "Customized Time Zone"])
def test_no_event_is_granted_on_a_guess_at_its_zone(box, zone):
    reply = claim(box, INBOX, "2027-01-13T14:00", timeZone=zone)

    assert (reply.status, f'"{zone}" in it, which is no known' in reply["error"]) == (400, True)
