import re

import pytest

from tests.support import bodies
from tests.support.bodies import TASK_URL
from tests.support.pages import cell, links_in, title_of

HEARTBEAT = "Heartbeat: no actionable items"
LABELS = {"sync": "Sync", "snapshot": "Snapshot", "report": "Report", "heartbeat": "Sync"}
VALUES = {
    "complete": "✅ Complete",
    "partial": "⚠️ Partial",
    "failed": "❌ Failed",
    "full_report": "✅ Full report",
    "stub": "⚠️ Stub",
}
ESCALATION = {
    "escalated_to": "Docs Librarian",
    "escalation_reason": "Stale docs",
    "escalation_owner": "Sam",
    "handoff_complete": False,
}


def test_the_reply_names_the_page_that_was_written(box):
    reply = box.digest()

    (row,) = box.rows()
    assert (reply.status, reply["success"], reply["warnings"]) == (200, True, [])
    assert re.fullmatch("[0-9a-f]{32}", reply["page_id"])
    assert (reply["page_id"], reply["page_url"]) == (row["id"].replace("-", ""), row["url"])
    assert reply["title"] == title_of(row) == "🐙 GitHub Sync — 2027-01-13"
    assert (reply["is_error_titled"], reply["is_heartbeat"]) == (False, True)
    assert cell(row, "Doc Type") == "Agent Digest"


def test_a_run_with_nothing_to_report_has_every_section(box):
    reply = box.digest(run_time_chicago="2027-01-13T08:00:00", summary="")

    assert box.lines(reply["page_id"]) == [
        "Sync Status: ✅ Complete",
        HEARTBEAT,
        "Run Time: 2027-01-13 08:00 (America/Chicago)",
        "Scope: All repositories",
        "Input versions: None",
        *("Flagged Items", "None."),
        *("Actions Taken", "No Tasks Created"),
        *("Routing / Linking Summary", "None."),
        *("Unclassified / Needs Review", "None."),
        *("Escalations / Hand-offs", "None."),
    ]


def test_every_item_is_a_bullet_with_a_real_link(box):
    def task(name):
        return [{"name": name, "notion_url": f"https://example.com/{name}"}]

    reply = box.digest(
        flagged_items=[
            *bodies.flagged("Stale PR"),
            {"description": "Odd", "no_task_reason": "FYI"},
        ],
        actions_taken={
            "created_tasks": task("new"),
            "updated_tasks": task("old"),
            "auto_closed_by_pr": task("done"),
        },
        needs_review=bodies.reviews("Whose repo?"),
        escalations=[ESCALATION],
    )

    blocks = box.notion.blocks(reply["page_id"])
    shown = list(zip((b["type"][0] for b in blocks), box.lines(reply["page_id"]), strict=True))
    assert shown[4:] == [
        ("h", "Flagged Items"),
        ("b", "Stale PR — Task"),
        ("b", "Odd — No task: FYI"),
        ("h", "Actions Taken"),
        *(("p", "Created Tasks"), ("b", "new")),
        *(("p", "Updated Tasks"), ("b", "old")),
        *(("p", "Auto-closed by PR"), ("b", "done")),
        *(("h", "Routing / Linking Summary"), ("p", "Nothing new.")),
        *(("h", "Unclassified / Needs Review"), ("b", "Whose repo?")),
        ("h", "Escalations / Hand-offs"),
        (
            "b",
            "Escalated to Docs Librarian — Escalation Reason: Stale docs — "
            "Escalation Owner: Sam — Handoff Complete: No",
        ),
    ]
    assert links_in(blocks) == [
        TASK_URL,
        *(f"https://example.com/{n}" for n in ("new", "old", "done")),
    ]


@pytest.mark.parametrize("status_type", LABELS)
def test_every_status_pair_is_written_and_read_back(box, status_type):
    for value, shown in VALUES.items():
        box.clock.advance(minutes=2)
        reply = box.digest(status_type=status_type, status_value=value)
        is_error = value in ("partial", "failed")

        assert box.lines(reply["page_id"])[0] == f"{LABELS[status_type]} Status: {shown}"
        assert reply["title"] == (
            "GitHub Sync ERROR — 2027-01-13" if is_error else "🐙 GitHub Sync — 2027-01-13"
        )
        assert (reply["is_error_titled"], reply["is_heartbeat"]) == (is_error, not is_error)
        assert box.check()["status"] == value
        box.edit_page(reply["page_id"], icon={"type": "emoji", "emoji": "📌"})  # forces a read
        assert (box.check()["status"], box.check()["degraded"]) == (value, is_error)


@pytest.mark.parametrize(
    "news",
    [
        {"flagged_items": bodies.flagged("x")},
        {"actions_taken": bodies.created("x")},
        {"actions_taken": {"created_tasks": [], "updated_tasks": [{"name": "x"}]}},
        {"actions_taken": bodies.created() | {"auto_closed_by_pr": [{"name": "x"}]}},
        {"needs_review": bodies.reviews("x")},
        {"escalations": [ESCALATION]},
    ],
)
def test_any_news_means_no_heartbeat_whatever_the_status_type(box, news):
    reply = box.digest(status_type="heartbeat", **news)

    assert reply["is_heartbeat"] is False
    assert HEARTBEAT not in box.lines(reply["page_id"])


@pytest.mark.parametrize(
    ("sent", "shown"),
    [
        ("2027-01-13T05:59:59Z", "2027-01-12 23:59"),
        ("2027-01-13T06:00:00Z", "2027-01-13 00:00"),
        ("2027-01-13T00:00:00", "2027-01-13 00:00"),
        ("2027-01-13T15:00:00+09:00", "2027-01-13 00:00"),
        ("2027-03-14T07:59:00Z", "2027-03-14 01:59"),
        ("2027-03-14T08:00:00Z", "2027-03-14 03:00"),
        ("2027-03-14T02:30:00", "2027-03-14 03:30"),
        ("2027-03-15T05:00:00Z", "2027-03-15 00:00"),
        ("2027-11-07T06:30:00Z", "2027-11-07 01:30"),
        ("2027-11-07T07:30:00Z", "2027-11-07 01:30"),
        ("2027-11-08T05:59:00Z", "2027-11-07 23:59"),
    ],
)
def test_the_date_and_time_are_the_runs_in_the_fleets_zone(box, sent, shown):
    box.at("2027-12-01 12:00")

    reply = box.digest(run_time_chicago=sent)

    assert reply["title"].endswith(shown[:10])
    assert f"Run Time: {shown} (America/Chicago)" in box.lines(reply["page_id"])


@pytest.mark.parametrize(
    ("doc_type", "override", "digest_type"),
    [
        ("Agent Digest", None, "Docs Quick Scan"),
        ("Docs Cleanup Report", None, "Docs Cleanup Report"),
        ("Docs Cleanup Report", "Docs Quick Scan", "Docs Quick Scan"),
    ],
)
def test_the_digest_type_is_the_override_else_doc_type_else_the_first(
    box, doc_type, override, digest_type
):
    reply = box.digest("Docs Librarian", doc_type=doc_type, digest_type_override=override)

    assert reply["title"] == f"📚 {digest_type} — 2027-01-13"
    assert cell(box.rows()[0], "Doc Type") == doc_type


def test_relations_go_to_their_columns(box):
    client = box.type_page("Acme", database="clients")["id"]
    project = box.type_page("Site", database="projects")["id"]

    box.digest(client_relation_ids=[client], project_relation_ids=[project])

    (row,) = box.rows()
    assert (cell(row, "Client"), cell(row, "Project")) == ([client], [project])


def test_the_operator_is_mentioned_last(box):
    box.apply(replace={"format = 1": f'operator = "{box.notion.person_id}"'})

    last = box.notion.blocks(box.digest()["page_id"])[-1]

    assert last["paragraph"]["rich_text"][0]["mention"]["user"]["id"] == box.notion.person_id


def test_a_personal_digest_goes_to_home_docs(box):
    box.digest("Personal Ops Manager")

    assert (len(box.rows("home_docs")), box.rows("docs")) == (1, [])


@pytest.mark.parametrize(
    ("wrong", "named"),
    [
        ({"target_database": "home_docs"}, "target_database: GitHub Insyncerator writes to docs"),
        ({"flagged_items": [{"description": "x"}]}, "flagged_items[0]: needs a task_link"),
        ({"agent_name": "Github Sync"}, "closest are GitHub Insyncerator"),
        ({"status_value": "great"}, "status_value: should be 'complete', 'partial'"),
        ({"run_time_chicago": "this morning"}, "run_time_chicago"),
        ({"run_time_chicago": "0001-01-01T00:00:00"}, "run_time_chicago"),
        ({"digest_type_override": "Email Triage"}, "writes GitHub Sync"),
        ({"summary": {"text": "x"}}, "summary"),
    ],
)
def test_an_invalid_digest_names_the_field_and_writes_nothing(box, wrong, named):
    reply = box.digest(**wrong)

    assert (reply.status, reply["success"]) == (400, False)
    assert named in reply["error"]
    assert box.check()["status"] == "not_found"
    assert box.rows() == []


def test_each_required_field_is_required(box, fleet):
    body = bodies.digest(fleet.agents[0], box.clock.now())
    for missing in ("status_value", "agent_name"):
        reply = box.post("write-agent-digest", {k: v for k, v in body.items() if k != missing})

        assert (reply.status, reply["error"]) == (400, f"{missing}: is required; add it.")
