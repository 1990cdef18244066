"""Each audit finds what was planted in the consultancy, and none of the near misses."""

import pytest

from notion_fleet_sandbox.consultancy import seed_consultancy
from tests.extras.consultancy.support import cards, found

TIME_LOG = [
    ("long_session", "Catalogue import"),
    ("missing_day", ""),
    ("no_client", "Call about a new site"),
    ("retainer_100", "Harbor & Pine Outfitters"),
    ("retainer_80", "Lumen Orchard"),
    ("unbilled_task", "Export royalty statements"),
    ("zero_rate", "Widget estimate"),
]
PLANTED = {
    "audit-time-log": TIME_LOG,
    "audit-github-items": [
        ("archivable", "Chart legend overlaps"),
        ("stale_pr", "Rework the cart drawer"),
        ("unlinked_repo", "studio/dotfiles"),
    ],
    "audit-docs": [("orphan_doc", "Pricing ideas"), ("undocumented_project", "Booking widget")],
    "audit-tasks": [("overdue", "Refill the prescription")],
}


@pytest.mark.parametrize(
    ("now", "is_monday"),
    [
        ("2027-01-13 08:05", False),
        ("2027-02-01 00:01", True),
        ("2027-08-01 23:50", False),
        ("2027-03-16 19:00", False),
    ],
    ids=["midweek", "Monday the 1st", "Sunday the 1st", "after the clocks change"],
)
def test_exactly_the_planted_faults_are_found_on_any_day(box, now, is_monday):
    box.at(now)
    seed_consultancy(box.sandbox)

    for worker, planted in PLANTED.items():
        reply = box.ok(worker)
        expected = [each for each in planted if not (is_monday and each[0] == "missing_day")]
        assert (reply["status_value"], found(box, reply)) == ("complete", expected)
    health = box.ok("score-client-health")
    assert health["status_value"] == "complete"
    assert [(name, card["grade"], card["score"]) for name, card in cards(health).items()] == [
        ("Harbor & Pine Outfitters", "🔴 At Risk", 50),
        ("Lumen Orchard", "🟡 Watch", 70),
        ("Tidewater Kayak Tours", "🟢 Healthy", None),
        ("Quillfeather Press", "🟢 Healthy", 90),
    ]


def test_thresholds_come_from_the_fleet_file(box, consultancy):
    box.apply(append="[audits]\nlong_session_hours = 7.75\nstale_days = 6")

    assert ("long_session", "Single sign-on") in found(box, box.ok("audit-time-log"))
    assert ("stale_pr", "Index product search") in found(box, box.ok("audit-github-items"))


def test_the_top_tasks_go_by_category_and_then_by_due_date(box, consultancy):
    assert [task["name"] for task in box.ok("audit-tasks")["top_tasks"]] == [
        "Refill the prescription",
        "Book the dentist",
        "File quarterly taxes",
        "Clean the gutters",
        "Replace the furnace filter",
    ]


def test_a_clients_task_is_for_a_work_agent_and_not_for_a_personal_one(box, add):
    box.apply(append='[[agents]]\nname = "Work Watcher"\nworker = "audit-tasks"')
    acme = add("clients", "Acme")
    add("tasks", "Its own", due="2027-01-01", client=acme)
    add("tasks", "Its project's", due="2027-01-02", project=add("projects", "Site", client=acme))
    add("tasks", "Paint", due="2027-01-03", project=add("projects", "Kitchen"))

    home, work = box.ok("audit-tasks"), box.ok("audit-tasks", agent_name="Work Watcher")

    assert found(box, home) == [("overdue", "Paint")]
    assert [task["name"] for task in home["top_tasks"]] == ["Paint"]
    assert work["finding_counts"] == {"overdue": 3}


def test_a_category_narrows_the_tasks_and_a_misspelt_one_is_refused(box, consultancy):
    medical = box.ok("audit-tasks", category="medical")

    assert found(box, medical) == [("overdue", "Refill the prescription")]
    assert (len(medical["top_tasks"]), medical["warnings"]) == (2, [])
    misspelt = box.post("audit-tasks", {"category": "Medicl", "apply": True})
    assert (misspelt.status, "Medical, Financial" in misspelt["error"]) == (400, True)


def test_an_entry_belongs_to_its_day_in_the_fleets_zone(box, add):
    for instant in ("2027-01-12T03:00:00Z", "2027-01-13T14:00:00Z"):
        add("time_log", "Work", date=instant, hours=1)

    (finding,) = box.ok("audit-time-log")["findings"]

    assert finding["description"] == "No time is logged for Tuesday 2027-01-12"


def test_the_snapshots_hold_each_clients_hours_and_docs(box, consultancy):
    box.ok("audit-time-log")
    box.ok("audit-docs")

    def lumen(name):
        clients = box.ok("read-snapshot", name=name)["data"]["clients"]
        return next(each for each in clients if each["name"] == "Lumen Orchard")

    assert {"retainer_hours": 10, "this_month": 8, "last_month": 9}.items() <= lumen(
        "hours"
    ).items()
    assert {"docs": 1, "last_edited": "2026-12-04"}.items() <= lumen("docs").items()
