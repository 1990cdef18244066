import pytest

from notion_fleet.fleet.titles import digest_type_in, is_error_titled
from notion_fleet.intake.pages.rules import read_digest
from notion_fleet.monitor.runs.rules.status import find_status
from notion_fleet.notion.content import bullet, heading, paragraph
from tests.support.box import CHICAGO, chicago


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("sync status: complete", "complete"),
        ("**Sync Status:** ✅ Complete — 2 repos failed earlier", "complete"),
        ("Status: ✅", "complete"),
        ("✅ Sync Status: Completed", "complete"),
        ("❌ Sync Status: Complete", "failed"),
        ("Report Status: Full Report", "full_report"),
        ("Report Status: ⚠ Stub", "stub"),
        ("Report Status: ❌ Stub", "failed"),
        ("Sync Status: ✅ Failed", "failed"),
        ("Sync Status: ⚠️ Complete", "partial"),
        ("Sync Status: Complete ❌", "failed"),
        ("Sync Status: ✅ Incomplete", "partial"),
        ("Sync Status: ❌ Timed out", "failed"),
        ("Sync Status — ❌ Failed", "failed"),
        ("Sync Status: Complete failure", "failed"),
        ("Sync Status: ✅ Completed with errors", "partial"),
        ("Sync Status: ✅ Complete, or not ❌", "failed"),
        ("Sync Status: ✅ Complete / 12 repos", "complete"),
        ("Sync Status: ✅ Complete | Failed: 0", "complete"),
        ("Sync Status: Complete, OK", "complete"),
        ("Sync Status: ✅ Complete / ⚠️ Partial / ❌ Failed", None),
        ("Sync Status: Complete|Partial|Failed", None),
        ("Sync Status: complete, partial, or failed.", None),
        ("Sync Status: [✅ Complete / ❌ Failed]", None),
        ("Sync Status: ✅ Not run", None),
        ("Sync Status: not complete", None),
        ("Sync Status: Completely broken", None),
        ("Yesterday the page said that its Sync Status: Complete", None),
    ],
)
def test_a_typed_status_line(line, value):
    assert find_status([line]).value == value


def test_our_own_label_outranks_another_and_the_worse_line_wins():
    assert find_status(["Upstream Status: Failed", "Sync Status: Complete"]).value == "complete"
    assert find_status(["Upstream Status: Complete", "Sync Status: pending"]).value is None
    assert find_status(["Sync Status: Complete", "Report Status: Partial"]).value == "partial"


@pytest.mark.parametrize(
    ("title", "is_error"),
    [
        ("🐙 GitHub Sync — 2027-01-13", False),
        ("👨‍👩‍👧GitHub Sync–2027-01-13", False),
        (" GitHub  Sync -- Jan 13, 2027 ", False),
        ("GitHub Sync − 13.01.2027", False),
        ("GitHub Sync ERROR — 2027-01-13", True),
        ("GitHub Sync - error - 2027-01-13", True),
        ("❌ GitHub Sync — 2027-01-13", True),
    ],
)
def test_a_digest_title(title, is_error):
    assert (digest_type_in(title), is_error_titled(title)) == ("GitHub Sync", is_error)


@pytest.mark.parametrize(
    "title",
    [
        "Ideas for GitHub Sync",
        "Ideas for GitHub Sync — 2027-01-13",
        "GitHub Sync",
        "GitHub Sync — notes",
        "GitHub Sync — 2027-01-13 follow-ups",
        "GitHub Sync Plan — 2027-01-13",
    ],
)
def test_a_title_that_only_looks_like_one(title):
    assert digest_type_in(title) != "GitHub Sync"


def test_a_later_line_does_not_vouch_for_an_unreadable_first():
    assert find_status(["Briefing Status: Blocked, no token", "API status: OK"]).value is None


@pytest.mark.parametrize(
    ("typed", "instant"),
    [
        ("2027-01-10 8:00 (America/Chicago)", "2027-01-10 08:00"),
        ("2027-01-10 08:00 CT", "2027-01-10 08:00"),
        ("2027-01-10 08:00 (CST)", "2027-01-10 08:00"),
        ("Sunday, Jan 10, 2027 at 8:00 PM", "2027-01-10 20:00"),
        ("Jan 10, 2027 14:00 UTC", "2027-01-10 08:00"),
        ("3 minutes", None),
    ],
)
def test_a_typed_run_time(typed, instant):
    reading = read_digest("", [paragraph(f"Run Time: {typed}")], CHICAGO)

    assert reading.run_time == (instant and chicago(instant))


@pytest.mark.parametrize(
    ("blocks", "is_flagged"),
    [
        ([paragraph("Sync Status: ✅ Complete — ⚠️ 3 items flagged")], True),
        ([paragraph("Sync Status: Complete (anomaly in one repo)")], True),
        ([paragraph("Deploy status: 🔴 down")], True),
        ([heading("Flagged Items"), bullet("No anomalies but 3 repos failed")], True),
        ([paragraph("Report Status: ⚠️ Stub")], False),
        ([paragraph("Flagged Items"), paragraph("None.")], False),
        ([heading("Flagged Items"), paragraph("No flagged items today.")], False),
        ([paragraph("No new anomalies")], False),
    ],
)
def test_what_flags_a_typed_page(blocks, is_flagged):
    assert bool(read_digest("", blocks, CHICAGO).flagged) is is_flagged
