"""Text is personal by where it was written."""

from tests.support import bodies

AGENT, SECRET = "Personal Ops Manager", "Biopsy results"
TO_WORK = {'["Personal Triage"]\ndatabase = "home_docs"': '["Personal Triage"]'}


def raising(text):
    return {"flagged_items": bodies.flagged(text), "needs_review": bodies.reviews(text)}


def test_an_agents_earlier_text_stays_personal_when_it_moves_to_work(box):
    box.apply()
    key = box.key_for("Inbox Manager")
    page = box.digest(AGENT, **raising(SECRET))["page_id"]
    box.handoff(SECRET, source_agent=AGENT, target_agent="Inbox Manager", create_task=False)
    box.ok("publish-snapshot", agent_name=AGENT, name="plan", status_value="complete", data=SECRET)

    box.apply(replace=TO_WORK)
    box.edit_block(page, 1, SECRET)
    box.digest(AGENT, **raising("Now at work"))
    box.ok("publish-snapshot", agent_name=AGENT, name="plan", status_value="failed")

    seen = [
        box.ok("compose-morning-briefing"),
        box.ok("list-review-items", key),
        box.ok("start-agent-run", key, agent_name="Inbox Manager"),
        box.post("read-snapshot", {"name": "plan"}, key),
    ]
    assert SECRET not in str(seen)
    assert all("Now at work" in str(each) for each in seen[:2])
