import json

from notion_fleet.upkeep.fleet_changes.keys import create_key
from tests.extras.mail.test_label_routing import add_rule
from tests.extras.mail.test_reply_deadlines import birch, record, route  # noqa: F401
from tests.support.examples import call_tool

INBOX, HOME, MAIL = "Inbox Manager", "Personal Ops Manager", "CAF3x9@mail.example"


def described(box, key=MAIL):
    return [step["description"] for step in box.ok("trace-item", item_key=key)["steps"]]


def test_one_call_with_a_read_only_key_follows_a_mail_from_routing_to_its_answer(box):
    def later(worker, **body):
        box.clock.advance(minutes=5)
        reply = box.post(worker, body)
        assert reply.status == 200, reply
        return reply

    add_rule(box, "Clients", "flag")
    box.ok("start-agent-run", agent_name=INBOX)
    route(box, f"<{MAIL}>", labels=["Clients"])
    route(box, "another", labels=["Clients"])
    later("claim-item", agent_name=INBOX, key=MAIL)
    handoff = {"target_agent": HOME, "escalation_reason": "A private bill", "item_key": MAIL}
    task = later("create-handoff-marker", source_agent=INBOX, create_task=True, **handoff)
    later("write-agent-digest", agent_name=INBOX, status_value="complete")
    later("start-agent-run", agent_name=HOME)
    asked = [f"Shall I pay {MAIL}?", "Is the car due?"]
    digest = later(
        "write-agent-digest", agent_name=HOME, status_value="complete", needs_review=asked
    )
    items = {each["description"]: each["id"] for each in box.ok("list-review-items")["items"]}
    later("resolve-review-item", id=items[asked[0]], answer="Yes, pay it")
    later("record-replies", agent_name=INBOX, replies=[{"id": MAIL}])
    reader = create_key(box.sandbox.operator.begin(10), None, read_only=True)[1]

    _, result = call_tool(box, "trace-item", {"item_key": MAIL}, reader)

    steps = json.loads(result["content"][0]["text"])["steps"]
    assert [(step["kind"], step["agent_name"], step["url"]) for step in steps] == [
        ("routed", INBOX, None),
        ("claimed", INBOX, None),
        ("handed_over", INBOX, task["task_url"]),
        ("seen", HOME, None),
        ("done", HOME, digest["page_url"]),
        ("reviewed", HOME, digest["page_url"]),
        ("answered", HOME, None),
        ("replied", INBOX, None),
    ]
    assert [step["at"] for step in steps] == sorted(step["at"] for step in steps)
    assert steps[0]["description"] == 'The rule "Clients" said to flag it.'
    assert steps[6]["description"] == "The operator answered: Yes, pay it"


def test_routing_again_is_a_step_only_if_it_decides_otherwise(box):
    add_rule(box, "Clients", "flag")
    for labels in ([], [], ["Clients"], ["Clients"]):
        box.clock.advance(minutes=1)
        route(box, MAIL, labels=labels)

    first, second, due = described(box)

    assert (first[:7], second[:8], due[:23]) == ("No rule", "The rule", "A reply to Birch is due")
    record(box, {"id": MAIL, "no_reply_needed": True})
    assert described(box)[2:] == ["Its reply deadline was closed."]


def test_a_personal_agents_label_is_not_kept_with_its_mail(box):
    add_rule(box, "Clinic", "skip")
    route(box, MAIL, HOME, labels=["Clinic"], client=None)

    assert described(box) == ["A personal rule said to skip it."]
