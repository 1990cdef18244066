"""The forms that change the fleet, its keys and its channels."""

import html
import re
import subprocess

import pytest

from notion_fleet.upkeep.fleet_changes.keys import create_key
from notion_fleet.views.dashboard.dashboard import _ACTIONS, _VIEWS
from notion_fleet.views.dashboard.sessions import Sessions
from tests.support.dashboard import drawn, forms_in, press, signed_in, state_of, text_of
from tests.support.receivers import receiver

__all__ = ["receiver"]

ADD, KEYS, ALERTS = "/dashboard/add", "/dashboard/keys", "/dashboard/alerts"
EDIT = "/dashboard/edit?name=Backup"
FLEET = """
zone = "UTC"

[[agents]]
name = "Backup"
schedule = [{ cron = "0 3 * * 1", every_weeks = 2, anchor = 2027-01-04 }]
credits_per_run = 3

[[agents]]
name = "Report"
depends_on = "Backup"
"""


@pytest.fixture(autouse=True)
def _signed_in(box):
    box.apply(FLEET)
    signed_in(box)


def address_in(page):
    return re.search(r"/ping/[\w-]+", page.text)[0]


def test_every_page_and_action_refuses_no_session_no_token_and_a_read_only_key(box):
    operator = box.sandbox.operator
    token = drawn(box.http, "add-agent", ADD)["token"]
    reader = create_key(operator.begin(10), None, read_only=True)[1]
    as_agent = {"authorization": f"Bearer {box.key_for('Backup')}"}
    pages = [f"/dashboard{path}?name=Backup" for path in _VIEWS]

    def statuses(token, headers=None):
        before = list(operator.store(10).table.snapshot())
        fields = {"name": "New", "agent": "Backup", "kind": "ping", "token": token}
        sent = [box.http.post(ADD, data={"do": a, **fields}, headers=headers) for a in _ACTIONS]
        assert list(operator.store(10).table.snapshot()) == before
        return {reply.status_code for reply in sent}

    assert statuses("") == {403}

    box.http.cookies.clear()
    assert statuses(token, as_agent) == {401}
    assert {box.http.get(page, headers=as_agent).status_code for page in pages} == {303}

    (session,) = signed_in(box, reader).cookies.values()
    assert statuses(Sessions(operator.store(10), box.clock.now()).visitor(session).form_token) == {
        403
    }
    for page in map(box.http.get, pages):
        status = 404 if page.url.path == "/dashboard/page" else 200  # The address names no page.
        assert (page.status_code, [f for f in forms_in(page.text) if "do" in f]) == (status, [])


@pytest.mark.parametrize(
    ("action", "path", "field", "typed", "said"),
    [
        ("add-agent", ADD, "name", " ", "Name is empty"),
        ("add-agent", ADD, "name", "backup", "Name is taken by Backup"),
        ("add-agent", ADD, "name", "x" * 101, "Name should have at most 100"),
        ("add-agent", ADD, "name", "a\x1bb", "control character"),
        ("add-agent", ADD, "schedule", "0 25 * * *", "Schedule is no cron line"),
        ("add-agent", ADD, "schedule", "{ cron = ", "Schedule has a broken table"),
        ("save-agent", EDIT, "name", "Report", "Name is taken by Report"),
        ("save-agent", EDIT, "grace_minutes", "1h", "Grace should be a whole number"),
        ("save-agent", EDIT, "run_timeout_minutes", "0", "Time limit should be greater"),
        ("save-agent", EDIT, "emoji", "ab", "Emoji must be one emoji"),
        ("add-channel", ALERTS, "url", "ftp://example.com", "address"),
        ("create-key", KEYS, "label", "x" * 201, "Label can have up to 200"),
        ("pause", "/dashboard/agent?name=Backup", "until", "soon", "Until is no date"),
    ],
)
def test_bad_input_names_its_field_and_keeps_what_was_typed(box, action, path, field, typed, said):
    kind = "slack" if action == "add-channel" else "ping"
    fields = {"name": "Kept <b>", "label": "Kept <b>", "kind": kind, field: typed}

    page = press(box.http, action, path, **fields)

    (marked,) = re.findall(r"<(?:input|textarea)[^>]*aria-invalid[^>]*>[^<]*", page.text)
    assert (page.status_code, said in text_of(page)) == (422, True)
    assert (f'name="{field}"' in marked, typed in marked) == (True, True)
    assert field in ("name", "label", "until") or 'value="Kept &lt;b&gt;"' in page.text
    assert [agent.name for agent in box.fleet.agents] == ["Backup", "Report"]


def test_an_edit_changes_only_its_fields_and_a_rename_keeps_history_and_keys(box):
    address = address_in(press(box.http, "create-key", KEYS, kind="ping", agent="Backup"))
    box.http.get(address)
    before = box.fleet.find("Backup")
    assert "Mon 18 Jan, 03:00 · Mon 1 Feb, 03:00 · Mon 15 Feb" in text_of(box.http.get(EDIT))

    assert press(box.http, "save-agent", EDIT, name="Dump", grace_minutes="5").is_success

    box.sandbox.forget_caches()
    after = box.fleet.find("Dump")
    assert (after.schedule, after.credits_per_run, after.grace_minutes) == (before.schedule, 3, 5)
    assert state_of(box, "Dump")["last_run_at"]
    assert box.http.get(address).status_code == 200
    assert box.http.get("/dashboard/agent?name=Backup").status_code == 200


def test_an_old_form_keeps_newer_edits_and_refuses_to_overwrite_one(box):
    old = drawn(box.http, "save-agent", EDIT)
    press(box.http, "save-agent", EDIT, schedule="0 5 * * *")

    assert box.http.post(EDIT, data=old | {"grace_minutes": "5"}).status_code == 200
    refused = box.http.post(EDIT, data=old | {"schedule": "0 6 * * *"})

    assert 'Schedule was changed to "0 5 * * *"' in text_of(refused)
    box.sandbox.forget_caches()
    assert (box.fleet.find("Backup").schedule[0].cron, box.fleet.find("Backup").grace_minutes) == (
        "0 5 * * *",
        5,
    )


def test_a_new_agent_can_report_at_once_and_a_retired_ones_key_never_works_again(box):
    box.ok("get-fleet-status")  # so that the function has the old fleet in its cache
    added = press(box.http, "add-agent", ADD, name="Scout", kind="key")
    key = re.search(r"nfk_[\w-]+", added.text)[0]
    assert f"OTEL_EXPORTER_OTLP_ENDPOINT={box.sandbox.url}" in added.text
    assert box.post("get-fleet-status", key=key).status == 200

    assert "Scout is retired" in press(box.http, "retire-agent", "/dashboard/edit?name=Scout").text
    press(box.http, "add-agent", ADD, name="Scout")

    box.sandbox.forget_caches()
    assert box.post("get-fleet-status", key=key).status == 401
    assert "depend on it: Report" in press(box.http, "retire-agent", EDIT).text


def test_a_key_is_shown_once_and_can_be_revoked(box):
    made = press(box.http, "create-key", KEYS, kind="read-only", label="Prometheus")
    key = re.search(r"nfk_[\w-]+", made.text)[0]
    listed = box.http.get(KEYS)
    assert box.post("pause-agent", {"agent_name": "Backup"}, key).status == 403
    assert (key in listed.text + box.logs, box.post("list-handoffs", key=key).status) == (
        False,
        200,
    )

    press(box.http, "revoke-key", KEYS, id=re.search(r"Prometheus · (\w+)", text_of(listed))[1])

    assert box.post("list-handoffs", key=key).status == 403


def test_a_channel_is_added_tested_and_removed_and_its_address_is_never_shown(box, receiver):
    hook = receiver()
    added = press(box.http, "add-channel", ALERTS, kind="webhook", url=hook.url)
    channel = drawn(box.http, "remove-channel", ALERTS)["id"]
    assert ("whsec_" in added.text, "whsec_" in box.http.get(ALERTS).text) == (True, False)

    hook.script = [500]
    failed, sent = (press(box.http, "test-channel", ALERTS, id=channel) for _ in range(2))
    assert ("It answered 500" in failed.text, sent.status_code, len(hook.taken)) == (True, 200, 1)
    assert "s3cr3t" not in added.text + failed.text + sent.text + box.logs
    assert press(box.http, "test-channel", ALERTS, id="email").is_success

    assert channel not in press(box.http, "remove-channel", ALERTS).text


@pytest.mark.parametrize(
    ("typed", "times"),
    [
        ("every 6h", "Wed 13 Jan, 20:05 · Thu 14 Jan, 02:05 · Thu 14 Jan, 08:05"),
        ("Mon..Fri 09:00", "Thu 14 Jan, 09:00 · Fri 15 Jan, 09:00 · Mon 18 Jan, 09:00"),
        ("0 15 * * *\r\n@weekly", "Wed 13 Jan, 15:00 · Thu 14 Jan, 15:00 · Fri 15 Jan, 15:00"),
    ],
)
def test_each_kind_of_schedule_is_previewed_saved_and_shown_as_it_was_typed(box, typed, times):
    assert times in text_of(box.http.get("/dashboard/next-runs", params={"schedule": typed}))

    assert press(box.http, "save-agent", EDIT, schedule=typed).status_code == 200

    assert drawn(box.http, "save-agent", EDIT)["schedule"] == typed.replace("\r", "")


@pytest.mark.parametrize(("agent", "status"), [("Report", 0), ("Report", 3), ("", 3)])
def test_the_line_with_nothing_to_install_reports_a_start_the_status_and_the_output(
    box, agent, status
):
    page = press(box.http, "create-key", KEYS, kind="ping", agent=agent)
    line = html.unescape(re.search(r"nothing to install</h3>.*?<pre>(.*?)<", page.text, re.S)[1])
    job = f"sh -c 'echo disk full >&2; exit {status}'"

    subprocess.run(line.replace("your-command", job), shell=True, check=True)

    (run,) = box.ok("get-run-history", agent_name=agent or "your-job")["runs"]
    assert (run["outcome"], run["output"]) == ("failed" if status else "success", "disk full\n")
    assert run["duration_seconds"] is not None
    assert "%" not in line  # Cron would end the command there.
