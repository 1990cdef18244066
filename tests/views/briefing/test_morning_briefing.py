import pytest

from notion_fleet_sandbox.standin.faults import Fault
from tests.support import bodies
from tests.support.pages import block, is_block_read, links_in, title_of


def brief(box, at):
    box.at(at)
    return box.lines(box.ok("compose-morning-briefing")["page_id"])


def line_of(lines, name):
    (line,) = (each for each in lines if f" {name} — " in each)
    return line


def briefings(box):
    return [row for row in box.rows() if "Morning Briefing" in title_of(row)]


def test_each_agent_gets_its_line_worst_first(box):
    box.tick(at="2027-01-12 09:30")
    for at in ("2027-01-12 12:00", "2027-01-12 17:00", "2027-01-13 07:00"):
        box.at(at)
        box.digest("Inbox Manager", actions_taken=bodies.created("Reply"))
    box.at("2027-01-13 08:00")
    flagged = box.digest(flagged_items=bodies.flagged("PR 12 is stale"))
    box.tick(at="2027-01-13 08:58")
    box.clear_calls()

    lines = brief(box, "2027-01-13 09:00")

    agents = lines[lines.index("Agents") + 1 :]
    assert agents[0].startswith("❌ Personal Ops Manager — missing: 2 runs missed since Tuesday")
    assert agents[1:4] == [
        "⚠️ GitHub Insyncerator — 1 run, 1 flagged item · Wed 08:00 digest",
        "PR 12 is stale",
        "✅ Inbox Manager — 3 runs, 3 tasks created. The last: Nothing new.",
    ]
    assert agents[4].startswith("Not due: Client Repo Auditor, Docs Librarian")
    (page,) = briefings(box)
    assert links_in(box.notion.blocks(page["id"])) == [flagged["page_url"]]
    assert not any(map(is_block_read, box.notion.calls))


def test_it_is_the_briefing_agents_run(box):
    brief(box, "2027-01-13 09:00")

    assert title_of(briefings(box)[0]) == "☀️ Morning Briefing — 2027-01-13"
    assert box.check("Morning Briefing")["degraded"] is False
    assert box.ok("get-fleet-status")["agents"][-1]["state"] == "ok"


def test_a_failure_followed_by_a_success_shows_once(box):
    box.digest(status_value="failed")
    box.clock.advance(minutes=10)
    box.digest()

    assert line_of(brief(box, "2027-01-13 09:00"), "GitHub Insyncerator").startswith("❌")
    box.at("2027-01-14 08:00")
    box.digest()
    assert line_of(brief(box, "2027-01-14 09:00"), "GitHub Insyncerator") == (
        "✅ GitHub Insyncerator — 1 run, nothing to report: Nothing new."
    )


def test_an_agent_within_its_grace_is_not_blamed(box):
    box.tick(at="2027-01-18 08:55")

    assert line_of(brief(box, "2027-01-18 09:00:30"), "Docs Librarian").startswith("⏳")


def test_one_page_a_day_however_it_is_asked_for(box):
    box.at("2027-01-13 09:00")
    replies = box.at_once([lambda: box.ok("compose-morning-briefing")] * 6)
    before = box.lines(replies[0]["page_id"])
    box.digest(status_value="failed")

    assert brief(box, "2027-01-13 23:59") == before
    assert (len({reply["page_id"] for reply in replies}), len(briefings(box))) == (1, 1)
    assert "failed" in line_of(brief(box, "2027-01-14 00:01"), "GitHub Insyncerator")


def test_one_asked_for_at_dawn_is_brought_up_to_date_at_nine(box):
    brief(box, "2027-01-13 05:00")
    box.at("2027-01-13 08:00")
    box.digest(status_value="failed")

    lines = brief(box, "2027-01-13 09:00")

    assert "failed" in line_of(
        lines[lines.index("Update, Wed 2027-01-13 09:00") :], "GitHub Insyncerator"
    )
    assert (len(briefings(box)), box.check("Morning Briefing")["warnings"]) == (1, [])
    box.at("2027-01-13 11:00")
    assert box.ok("get-fleet-status")["agents"][-1]["state"] == "ok"


def test_a_preview_writes_nothing(box):
    box.digest()

    reply = box.ok("compose-morning-briefing", apply=False)

    assert "✅ GitHub Insyncerator — 1 run, nothing to report: Nothing new." in reply["lines"]
    assert briefings(box) == []


@pytest.mark.parametrize(
    ("blocks", "mark"),
    [
        ([block("heading_2", "Flagged Items"), "None."], "✅"),
        ([block("heading_2", "Flagged Items"), block("heading_2", "Actions Taken")], "✅"),
        (["No anomalies, and 0 flagged."], "✅"),
        ([block("heading_2", "Flagged Items"), block("bulleted_list_item", "Old PR")], "⚠️"),
        (["An anomaly in the API repo"], "⚠️"),
        (["🔴 Token expires soon"], "⚠️"),
    ],
)
def test_a_typed_page_is_scanned_for_signals(box, blocks, mark):
    box.type_page("🐙 GitHub Sync — 2027-01-13", "Sync Status: ✅ Complete", *blocks)

    assert line_of(brief(box, "2027-01-13 09:00"), "GitHub Insyncerator").startswith(mark)


@pytest.mark.parametrize("second_line", ["All quiet.", "⚠️ One thing"])
def test_a_long_typed_page_is_read_to_its_end_once(box, second_line):
    page = box.type_page(
        "GitHub Sync — 2027-01-13", "Sync Status: Complete", second_line, *"x" * 98
    )
    more = {"children": [block("paragraph", "🔴 At the very end")]}
    box.notion.request("PATCH", f"blocks/{page['id']}/children", more)

    lines = brief(box, "2027-01-13 09:00")

    assert sum(map(is_block_read, box.notion.calls)) == 2
    assert "🔴 At the very end" in lines


def test_a_typed_page_that_notion_showed_late_is_in_the_next_briefing(box):
    brief(box, "2027-01-13 09:00")
    box.type_page(
        "Email Triage — 2027-01-13", "Sync Status: Complete", "🔴 Late", at="2027-01-13 08:59"
    )

    assert "🔴 Late" in brief(box, "2027-01-14 08:45")


def test_a_personal_agent_shows_counts_and_links_and_no_text(box):
    secret = "Biopsy results"
    home = box.digest(
        "Personal Ops Manager",
        flagged_items=bodies.flagged(secret),
        needs_review=bodies.reviews(secret),
        summary=secret,
    )
    for number in range(3):
        box.handoff(
            f"{secret} {number}",
            source_agent="Personal Ops Manager",
            target_agent="Sam",
            create_task=False,
        )

    lines = brief(box, "2027-01-13 09:00")

    assert secret not in "\n".join(lines)
    assert "1 flagged item, 1 item for review" in line_of(lines, "Personal Ops Manager")
    assert home["page_url"] in links_in(box.notion.blocks(briefings(box)[0]["id"]))


def test_a_review_item_resurfaces_on_days_3_and_6_and_then_stays(box):
    box.digest(needs_review=bodies.reviews("Whose repo?"))

    def section(day):
        lines = brief(box, f"2027-01-{13 + day} 09:00")
        return next((lines[n - 1] for n, line in enumerate(lines) if "Whose repo?" in line), None)

    review, manual = "Needs Review", "Needs Manual Review"
    assert list(map(section, range(9))) == [
        review,
        None,
        None,
        review,
        None,
        None,
        review,
        manual,
        manual,
    ]
    box.ok("resolve-review-item", id=box.ok("list-review-items")["items"][0]["id"])
    assert section(9) is None


def test_a_reminder_waits_for_the_first_briefing_after_its_day(box):
    box.digest(needs_review=bodies.reviews("Whose repo?"))
    brief(box, "2027-01-14 09:00")

    assert any("Whose repo? (day 4" in line for line in brief(box, "2027-01-17 09:00"))


def test_with_notion_down_it_is_saved_and_says_what_it_could_not_see(box):
    box.notion.inject(Fault.OVERLOADED, times=None)
    assert box.post("compose-morning-briefing").status == 202

    box.recover()

    assert any("could not be read" in line for line in box.lines(briefings(box)[0]["id"]))


def test_a_discarded_briefing_leaves_its_runs_to_the_next(box):
    box.digest(flagged_items=bodies.flagged("Do not lose this"))
    box.notion.inject(Fault.BLOCKED, when=lambda call: call.path == "pages")
    box.post("compose-morning-briefing")
    (waiting,) = box.ok("list-deliveries")["deliveries"]
    box.ok("resolve-delivery", id=waiting["id"], action="discard")

    assert "Do not lose this" in brief(box, "2027-01-13 09:00")
