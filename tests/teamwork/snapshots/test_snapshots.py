import json

from notion_fleet_sandbox.standin.faults import Fault
from tests.support.pages import title_of

HOURS = {"Acme": 12.5, "notes": ["ü", None]}


def publish(box, status="complete", data=HOURS, agent="Time Log Auditor", name="hours"):
    body = {"agent_name": agent, "name": name, "status_value": status, "data": data}
    return box.post("publish-snapshot", body)


def read(box, **more):
    return box.ok("read-snapshot", name=" Hours", **more)


def test_a_snapshot_is_json_for_agents_and_a_page_for_people(box):
    page = publish(box, data=json.dumps(HOURS))["page_id"]
    box.clear_calls()

    reply = read(box)

    assert (reply["found"], reply["data"], reply["status"]) == (True, HOURS, "complete")
    assert (reply["degraded"], reply["data_completeness_notice"]) == (False, "Data is current")
    assert box.notion.calls == []
    assert box.lines(page)[0] == "Snapshot Status: ✅ Complete"
    assert json.loads(box.lines(page)[-1]) == HOURS
    assert title_of(box.rows()[0]) == "📸 Snapshot: hours — 2027-01-13"


def test_one_that_was_never_published_is_degraded(box):
    assert (read(box)["found"], read(box)["status"], read(box)["degraded"]) == (
        False,
        "not_found",
        True,
    )


def test_too_old_is_stale_even_when_it_says_complete(box):
    publish(box)
    box.clock.advance(hours=47, minutes=59)
    assert (read(box)["degraded"], read(box, max_age_hours="24")["status"]) == (False, "stale")
    box.clock.advance(minutes=2)

    reply = read(box)

    assert (reply["status"], reply["degraded"], reply["age_hours"]) == ("stale", True, 48.0)


def test_a_failed_publish_keeps_the_last_good_data_and_is_not_hidden_by_it(box):
    publish(box)
    box.clock.advance(hours=3)

    publish(box, "failed", {"half": "done"})

    reply = read(box)
    assert (reply["data"], reply["status"], reply["age_hours"]) == (HOURS, "failed", 3.0)
    assert reply["degraded"] is True
    publish(box, "partial", {"Acme": 1})
    assert (read(box)["data"], read(box)["degraded"]) == ({"Acme": 1}, True)


def test_it_belongs_to_the_agent_that_first_published_it(box):
    publish(box)

    refused = publish(box, agent="Docs Librarian", name="HOURS", data={})

    assert (refused.status, "Time Log Auditor" in refused["error"]) == (403, True)
    assert read(box)["data"] == HOURS


def test_the_same_again_makes_no_second_page(box):
    replies = box.at_once([lambda: publish(box)] * 6)

    assert (len({reply["page_id"] for reply in replies}), len(box.rows())) == (1, 1)


def test_readers_have_it_while_notion_is_down(box):
    box.notion.inject(Fault.OVERLOADED, times=None)

    assert (publish(box).status, read(box)["data"]) == (202, HOURS)
    box.recover()
    assert len(box.rows()) == 1


def test_data_up_to_the_body_limit_arrives_whole(box):
    data = [f"{number:x}" * 3 for number in range(15_000)]

    page = publish(box, data=data)["page_id"]

    assert read(box)["data"] == json.loads("".join(box.lines(page)[3:])) == data


def test_only_a_failure_may_come_without_data(box):
    assert (publish(box, data=None).status, publish(box, "failed", None).status) == (400, 200)
