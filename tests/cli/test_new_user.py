"""The set-up, as a new user would follow it: three agents in Berlin, with German columns."""

from pathlib import Path

from notion_fleet.notion.layouts import LAYOUTS
from tests.support import bodies
from tests.support.pages import cell, title_of

FLEET = """\
# Meine Flotte
zone = "Europe/Berlin"

[columns.docs]
doc_type = "Dokumentart"
client = "Kunde"
[columns.tasks]
priority = "Priorität"
due = "Fällig"
[options.tasks]
"🟡 Medium" = "Mittel"

[[agents]]
name = "Postbote"
emoji = "📬"
digest_types = "Posteingang"
schedule = "0 7 * * *"

[[agents]]
name = "Buchhalterin"
emoji = "🧾"
digest_types = ["Rechnungsprüfung"]
schedule = ["0 16 * * FRI"]
depends_on = ["Postbote"]

[[agents]]
name = "Hausmeister"
emoji = "🏠"
digest_types = ["Haushalt"]
database = "home_docs"
"""


def test_init_apply_keys_doctor_first_digest_status(box, cli, monkeypatch):
    monkeypatch.setattr(box.sandbox, "empty", True)
    box.sandbox.variables.update({layout.variable: "" for layout in LAYOUTS.values()})
    box.reset()
    box.at("2027-01-13T07:05+01:00")
    bare = cli("doctor")
    assert (bare.code, "no database is set" in bare.out) == (0, True)

    assert cli("init").code == 0
    assert "# One table an agent." in Path("fleet.toml").read_text("utf-8")
    Path("fleet.toml").write_bytes(FLEET.replace("\n", "\r\n").encode("utf-8-sig"))
    page = f"https://app.notion.com/p/Flotte-{box.notion.root_page_id.replace('-', '')}"
    first, second = (cli("init", "--page", page, "--json").json["databases"] for _ in range(2))
    assert [d["how"] for d in first] == ["created"] * len(LAYOUTS)
    assert [d["how"] for d in second] == ["already set"] * len(LAYOUTS)
    assert Path("fleet.toml").read_text("utf-8").startswith("# Meine Flotte")

    applied = cli("apply")
    assert (applied.code, "+ Postbote: added" in applied.out) == (0, True)
    box.clock.advance(seconds=60)
    key = cli("keys", "create", "postbote").out.strip()
    box.tick()
    doctor = cli("doctor", "--json")
    (advice,) = (check for check in doctor.json["checks"] if check["level"] != "ok")
    assert (doctor.code, "no briefing agent" in advice["detail"]) == (0, True)
    assert box.alerts[-1]["subject"] == "notion-fleet: test alert"

    body = bodies.digest(box.fleet.agents[0], box.clock.now())
    digest = box.post("write-agent-digest", body | {"run_time_chicago": "2027-01-13T07:00"}, key)
    box.handoff("Rechnung", key, source_agent="Postbote", target_agent="Buchhalterin")

    ids = {each["database"]: each["id"] for each in first}
    (row,), (task,) = box.notion.rows(ids["docs"]), box.notion.rows(ids["tasks"])
    assert (digest["warnings"], title_of(row)) == ([], "📬 Posteingang — 2027-01-13")
    assert "Run Time: 2027-01-13 07:00 (Europe/Berlin)" in box.lines(row["id"])
    assert cell(row, "Dokumentart") == "Agent Digest"
    assert (cell(task, "Priorität"), cell(task, "Fällig")) == ("Mittel", "2027-01-14")
    status = cli("status")
    assert status.code == 0
    assert "Postbote ok Wed 2027-01-13 07:06 Thu 2027-01-14 07:00" in " ".join(status.out.split())
