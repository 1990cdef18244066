"""What `serve` does in the background, with a clock that the test sets."""

from contextlib import closing, suppress

import pytest

from notion_fleet.monitor.channels.managing import add_channel
from notion_fleet.monitor.channels.records import StoredChannel
from notion_fleet.monitor.runs.workers.get_fleet_status import Request, get_fleet_status
from notion_fleet.runtime import SEND_ALERTS
from notion_fleet_local.backup.transfer import back_up, restore
from notion_fleet_local.cli.output import print_status
from notion_fleet_local.embedded import alerting
from notion_fleet_local.embedded.alerting import Deadlines
from notion_fleet_local.embedded.fleet import EmbeddedFleet, log_to_stderr
from notion_fleet_local.embedded.folder import DataFolder
from notion_fleet_local.embedded.uptime import Uptime
from notion_fleet_local.hosting.gateway import Gateway
from notion_fleet_local.hosting.template import load_template
from notion_fleet_local.loopback import HttpRequest, LoopbackServer
from notion_fleet_local.setup.apply import apply_fleet
from notion_fleet_local.setup.keys import create_ping_key, revoke_key
from notion_fleet_sandbox.clock import SandboxClock
from tests.support.box import chicago
from tests.support.receivers import Receiver

FLEET = """
[[agents]]
name = "Poll"
schedule = "*/10 * * * *"
grace_minutes = 2
[[agents]]
name = "Manual"
run_timeout_minutes = 1
"""


class Server:
    """The parts of `serve`, with what they start run at once."""

    def __init__(self, folder):
        self.folder, self.started = DataFolder(folder), []
        self.database = self.folder.open_table()
        self.fleet = EmbeddedFleet(self.database, {}, log_to_stderr("CRITICAL"))
        self.runtime = self.fleet.runtime
        self.clock = self.runtime.clock = SandboxClock()
        self.clock.pace = 0
        self.at("08:05")
        self.fleet._start = lambda function, event: self.started.append((function, event))
        self.deadlines = Deadlines(self.runtime, self.fleet.start)
        self.database.on_written = self.deadlines.note
        self.uptime = Uptime(self.runtime, self.database, folder / "server.alive")

    def at(self, time_of_day):
        self.clock.set(chicago(f"2027-01-13 {time_of_day}"))

    def ping(self, name, signal="", body=b""):
        request = HttpRequest("POST", f"/ping/{self.addresses[name]}/{signal}", {}, {}, body)
        return Gateway(load_template().routes, self.fleet.functions.invoke)(request).status

    def look(self, time_of_day):
        self.at(time_of_day)
        self.deadlines.look()
        started, self.started = self.started, []
        for function, event in started:
            self.fleet.functions.invoke(function, event)

    def check(self):
        self.fleet.functions.invoke("check-health", {})

    def status(self):
        return get_fleet_status.run(Request(), self.runtime.begin(10))


@pytest.fixture
def channel():
    receiver = Receiver()
    with LoopbackServer(receiver) as listening:
        receiver.url = listening.url
        yield receiver


@pytest.fixture
def server(folder, channel):
    server = Server(folder)
    with closing(server.database):
        apply_fleet(server.runtime, FLEET)
        server.addresses = {n: create_ping_key(server.runtime, n)[1] for n in ("Poll", "Manual")}
        add_channel(server.runtime.begin(10), "webhook", channel.url)
        server.uptime.beat()
        server.check()
        server.deadlines.look()
        yield server


def test_an_alert_starts_only_once_its_report_is_on_the_disk(server):
    with suppress(ZeroDivisionError), server.database.transaction():
        server.ping("Poll", "fail")
        raise ZeroDivisionError
    with server.database.transaction():
        server.ping("Manual", "fail")
        assert server.started == []

    assert server.started == [(SEND_ALERTS, {"agent_ids": ["manual"]})]


def test_a_timeout_and_a_miss_are_told_at_their_deadlines(server, channel, monkeypatch):
    judged, assess = [], alerting.assess
    monkeypatch.setattr(alerting, "assess", lambda *given: judged.append(1) or assess(*given))
    server.ping("Manual", "start")
    server.look("08:05:01")
    server.look("08:05:59")
    assert (channel.texts, len(judged)) == ([], 1)

    server.look("08:06:02")
    assert "Manual — timed out" in channel.texts[0]
    server.look("08:10:01")
    server.look("08:11:59")
    assert len(channel.texts) == 1
    server.look("08:12:01")
    assert "Poll — missing" in channel.texts[1]
    server.check()
    assert len(channel.texts) == 2


def test_a_new_schedule_has_its_deadline_kept(server, channel):
    apply_fleet(server.runtime, FLEET.replace("*/10", "6").replace("= 2", "= 0"))

    server.look("08:05:30")
    server.look("08:06:01")

    assert "Poll — missing" in channel.texts[0]


def test_our_own_downtime_is_told_and_no_job_is_blamed_until_it_misses_anew(server, channel):
    server.at("09:05")
    server.uptime.beat()
    server.check()

    (told,) = channel.texts
    gap = "not watching from Wed 2027-01-13 08:05 to Wed 2027-01-13 09:05"
    assert told.startswith(f"❔ notion-fleet was {gap}, because it was not running.")
    assert "Poll — not heard from" in told
    assert "missed" not in told
    status = server.status()
    assert (status.healthy, gap in status.agents[0].problem) == (False, True)
    server.look("09:10:01")
    server.check()
    assert len(channel.texts) == 1
    server.at("09:16")
    server.check()
    assert "❌ Poll — missing" in channel.texts[1]


def test_a_restore_is_a_gap_and_names_the_keys_that_work(server, channel, tmp_path, offline):
    revoke_key(server.runtime, server.addresses["Manual"])
    back_up(server.runtime, tmp_path / "backup")
    new = Server(tmp_path / "new")
    new.at("09:05")

    restored = restore(new.runtime, tmp_path / "backup")
    new.check()

    assert [(key.kind, key.owner) for key in restored.working_keys] == [("ping address", "Poll")]
    (told,) = channel.texts
    assert "because it was restored from a backup" in told
    assert "Poll — not heard from" in told
    said = offline("restore", tmp_path / "backup", "--data", tmp_path / "third").out
    assert f"{restored.working_keys[0].id}  ping address of Poll" in said


def test_a_full_disk_is_told_once_without_the_store_and_is_not_healthy(server, channel):
    limit = server.database._writer.execute
    limit("PRAGMA max_page_count = 1")  # SQLite keeps the pages that it has.
    statuses = [server.ping("Manual", "0", b"Some output. " * 700) for _ in range(5)]
    assert statuses[-1] == 503

    for minute in ("08:06", "08:07", "08:08"):
        server.at(minute)
        server.uptime.beat()
    assert ["disk is full" in text for text in channel.texts] == [True]
    status = server.status()
    assert (status.healthy, "disk is full" in status.problems[0]) == (False, True)

    limit("PRAGMA max_page_count = 100000")
    server.uptime.beat()
    server.uptime.beat()
    server.check()
    assert "reports are stored again" in channel.texts[1]
    assert "because it could not write to its disk" in channel.texts[2]
    assert server.status().healthy


def test_status_says_first_that_alerts_reach_nobody_and_stays_healthy(server, capsys):
    print_status(server.status().model_dump(mode="json"))
    assert "nobody" not in capsys.readouterr().out
    store = server.runtime.store(10)
    store.commit(delete=list(store.query(StoredChannel.all())))
    server.check()

    print_status(server.status().model_dump(mode="json"))

    assert capsys.readouterr().out.startswith("! Alerts reach nobody.")
    assert server.status().healthy  # The exit code follows this.
