import json

from tests.support import bodies
from tests.support.pages import block
from tests.support.watching import SYNC, status

SECRET = "hunter2Hunter2hunter2Hunter2"
SAID = f"PGPASSWORD={SECRET} and https://example.com/?token=ghp_{SECRET} failed"


def stored(box):
    items = box.sandbox.operator.store(10).table.snapshot()
    return "".join(str(item.json) for item in items)


def test_a_credential_in_any_text_of_a_request_is_neither_stored_nor_passed_on(box):
    flag = {"description": SAID, "no_task_reason": SAID, "urgent": True}
    link = {"description": "A", "task_link": f"https://me:{SECRET}@example.com/"}
    written = box.digest(
        status_value="failed",
        **dict.fromkeys(("summary", "scope", "input_versions"), SAID),
        flagged_items=[flag, link],
        needs_review=[SAID],
        actions_taken={"created_tasks": [{"name": SAID}]},
        escalations=[{"escalated_to": "Sam", "escalation_reason": SAID}],
    )
    handed = box.post("create-handoff-marker", bodies.handoff(SAID) | {"urgent": True})
    box.tick()
    box.ok("pause-agent", agent_name=SYNC, reason=SAID)

    pages = [box.lines(written["page_id"]), box.lines(handed["task_id"]), box.rows("tasks")]
    shown = [*pages[:2], handed, box.alerts, box.ok("list-review-items"), status(box)["pause"]]
    assert all("PGPASSWORD=***" in json.dumps(each) for each in shown)
    assert SECRET not in json.dumps([shown, pages]) + stored(box) + box.logs


def test_nor_is_one_in_a_page_that_was_written_in_notion(box):
    review = (block("heading_2", "Needs Review"), block("bulleted_list_item", SAID))
    box.tick()
    box.type_page("🐙 GitHub Sync — 2027-01-13", "Sync Status: ✅ Complete", *review)

    box.recover()

    assert "PGPASSWORD=***" in json.dumps(box.ok("list-review-items"))
    assert SECRET not in stored(box)


def test_a_personal_agents_pause_reason_is_personal(box):
    personal = "Personal Ops Manager"
    box.ok("pause-agent", agent_name=personal, reason="In hospital")
    box.tick()

    to_others = [box.ok("get-fleet-status", key=box.key_for(SYNC)), box.rows("agent_registry")]
    to_others += [box.alerts, box.check(personal), box.ok("compose-morning-briefing", apply=False)]
    assert status(box, personal)["pause"]["reason"] == "In hospital"
    assert "hospital" not in json.dumps(to_others)
