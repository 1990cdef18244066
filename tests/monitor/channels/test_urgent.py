import json

from notion_fleet_sandbox.standin.faults import Fault
from tests.support import bodies
from tests.support.pages import block

PERSONAL = "Personal Ops Manager"


def urgent(*texts):
    return [each | {"urgent": True} for each in bodies.flagged(*texts)]


def sirens(box):
    return [each["message"] for each in box.alerts if each["message"].startswith("🚨")]


def test_an_urgent_flag_alerts_at_once_and_a_resend_does_not(box):
    flags = [*bodies.flagged("Late"), *urgent("🔴 FRAUD")]
    for _ in range(2):
        written = box.digest(flagged_items=flags, run_time_chicago="2027-01-13T08:00")

    expected = f"🚨 GitHub Insyncerator has 1 urgent item.\n“🔴 FRAUD”\n{written['page_url']}"
    assert sirens(box) == [expected]
    box.tick()
    assert sirens(box) == [expected]
    assert "FRAUD" not in box.logs


def test_it_alerts_while_notion_is_down(box):
    box.notion.inject(Fault.HTML_502, times=None)

    assert box.digest(flagged_items=urgent("Fraud")).status == 202
    assert box.handoff("Locked out", urgent=True).status == 202

    assert len(sirens(box)) == 2


def test_a_capped_handoff_alerts_once_and_is_an_urgent_review_item(box):
    while not box.handoff(str(box.clock.now()), create_task=False)["escalation_capped"]:
        pass

    for _ in range(2):
        assert box.handoff("Locked out", urgent=True)["escalation_capped"]

    assert [message.count("Locked out") for message in sirens(box)] == [1]
    assert [item["urgent"] for item in box.ok("list-review-items")["items"]] == [False, True]


def test_a_flood_is_folded_counted_whole_and_silences_no_other_agent(box):
    box.at_once([lambda n=n: box.handoff(f"Item {n}", urgent=True) for n in range(8)])
    box.digest(flagged_items=urgent("Fraud"))
    assert len(sirens(box)) == 4

    box.recover()

    assert len(sirens(box)) == 5
    assert sirens(box)[-1].startswith("🚨 Inbox Manager has 5 more urgent items.")
    assert all(f"Item {n}" in "".join(sirens(box)) for n in range(8))


def test_a_personal_agents_words_reach_no_alert_even_in_a_link(box):
    page = "0123456789abcdef0123456789abcdef"
    written = box.digest(
        PERSONAL, status_value="failed", summary="Biopsy", flagged_items=urgent("Biopsy")
    )
    box.handoff(
        "Biopsy",
        source_agent=PERSONAL,
        target_agent="Dr Biopsy",
        source_digest_url=f"https://app.notion.com/p/Biopsy-{page}?q=Biopsy",
        urgent=True,
    )
    box.tick()

    flag, handoff, failure = (each["message"] for each in box.alerts)
    assert "Biopsy" not in json.dumps(box.alerts)
    assert f"/{page}" in handoff
    assert all(f"/{written['page_id']}" in each for each in (flag, failure))


def test_a_page_written_in_notion_is_urgent_by_its_siren_and_only_once(box):
    flags = (
        block("heading_2", "Flagged Items"),
        block("bulleted_list_item", "🚨 A key has leaked"),
    )
    page = box.type_page("GitHub Sync — 2027-01-13", "Sync Status: ✅ Complete", *flags)["id"]
    box.recover()
    box.edit_block(page, 0, "Sync Status: ✅ Completed")
    box.recover()

    assert sum("A key has leaked" in alert["message"] for alert in box.alerts) == 1
