import random
from datetime import timedelta

import pytest

from notion_fleet_sandbox.standin.faults import Fault
from tests.support.pages import cell, title_of


def add(box, title, days_ago, **more):
    at = box.clock.now() - timedelta(days=days_ago)
    return box.type_page(title.format(f"{at:%Y-%m-%d}"), at=at, **more)["id"]


def archived(box):
    rows = box.rows("docs") + box.rows("home_docs")
    return {row["id"] for row in rows if cell(row, "Status") == "Archived"}


def test_only_old_digests_go_and_never_an_agents_latest(box):
    old = {
        add(box, "🐙 GitHub Sync — {}", 90.01),
        add(box, "GitHub Sync ERROR — {}", 200),
        add(box, "Docs Quick Scan — {}", 300),
        add(box, "Personal Triage — {}", 100, database="home_docs"),
    }
    add(box, "🐙 GitHub Sync — {}", 89.99)
    add(box, "Docs Cleanup Report — {}", 250)
    add(box, "Personal Triage — {}", 1, database="home_docs")
    add(box, "Ideas for GitHub Sync — {}", 300)
    add(box, "Personal Triage — {}", 300)  # in the wrong database, so no digest

    by_default = box.ok("archive-old-digests")
    assert (by_default["dry_run"], by_default["archived_count"], archived(box)) == (True, 4, set())
    reply = box.ok("archive-old-digests", dry_run="false")

    assert (reply["archived_count"], reply["finished"], archived(box)) == (4, True, old)
    assert len(box.rows()) == 7
    assert box.ok("archive-old-digests", dry_run=False)["archived_count"] == 0


def test_the_trash_and_the_age_are_settings(box):
    box.apply(append="[retention]\nuse_trash = true\ndays = 10")
    for days_ago in (11, 9, 0):
        add(box, "GitHub Sync — {}", days_ago)

    box.ok("archive-old-digests", dry_run=False)

    assert [title_of(row)[-5:] for row in box.rows()] == ["01-04", "01-13"]


def test_a_status_column_without_archived_is_named_and_nothing_is_counted(box):
    box.change_columns("docs", {"Status": {"status": {"options": [{"name": "Draft"}]}}})
    for days_ago in (200, 0):
        add(box, "GitHub Sync — {}", days_ago)

    reply = box.ok("archive-old-digests", dry_run=False)

    assert (reply["archived_count"], reply["finished"]) == (0, False)
    assert 'no option "Archived"' in reply["warnings"][0]


@pytest.mark.slow
def test_5000_pages_interrupted_and_rate_limited_lose_exactly_the_old_digests(box):
    chance, expected = random.Random(3), set()
    digests = ("📧 Email Triage — {}", "GitHub Sync ERROR — {}")
    others = ("Notes on Email Triage — {}", "Meeting {}", "GitHub Sync — {} retro")
    for title in digests:
        add(box, title, 0)
    for _ in range(4998):
        title, days_ago = chance.choice(digests + others), chance.randint(1, 400) + 0.5
        page = add(box, title, days_ago)
        expected |= {page} if title in digests and days_ago > 90 else set()
    for fault, odds in (
        (Fault.RATE_LIMITED, 0.03),
        (Fault.RATE_LIMITED_LONG, 0.002),
        (Fault.SAVED_THEN_DROPPED, 0.01),
    ):
        box.notion.inject(fault, times=None, when=lambda _, odds=odds: chance.random() < odds)

    runs = 1
    while not box.ok("archive-old-digests", dry_run=False)["finished"]:
        runs += 1
        assert runs < 40

    assert (archived(box), runs > 3, len(box.rows())) == (expected, True, 5000)
