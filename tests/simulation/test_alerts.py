"""Reports, their senders and the health check at once, any of which may be killed at any call."""

import json
import re
from collections import Counter
from contextlib import suppress
from functools import partial

import httpx
import pytest

from notion_fleet.monitor.channels.managing import add_channel
from notion_fleet.runtime import SEND_ALERTS
from notion_fleet.transports.http import JobFailed
from notion_fleet_local.hosting.gateway import Gateway
from notion_fleet_local.loopback import HttpRequest
from notion_fleet_local.setup.apply import apply_fleet
from notion_fleet_local.setup.keys import create_ping_key
from tests.simulation.network import Killed, Weather
from tests.simulation.world import running_world

JOBS = [f"job-{number}" for number in range(6)]
WEBHOOK = "http://127.0.0.1:9/hook"  # The simulated network answers it, so nothing is sent.


@pytest.fixture(scope="module")
def world():
    with running_world("sqlite") as world:
        yield world


class Round:
    def __init__(self, world, seed, monkeypatch):
        self.world, self.taken = world, []
        sandbox = world.sandbox
        world.begin(seed)
        sandbox.variables.update({n: "" for n in sandbox.variables if n.endswith("_DATABASE_ID")})
        apply_fleet(sandbox.operator, "".join(f'[[agents]]\nname = "{job}"\n' for job in JOBS))
        sandbox.forget_caches()
        add_channel(sandbox.operator.begin(10), "webhook", WEBHOOK)
        self.secrets = {job: create_ping_key(sandbox.operator, job)[1] for job in JOBS}
        self.gateway = Gateway(sandbox.template.routes, sandbox.functions.invoke)
        monkeypatch.setattr(sandbox.functions, "start", self.start)
        monkeypatch.setattr("notion_fleet.monitor.channels.channel.send_within", self.send)

    def send(self, seconds, transport, request):
        def arrive():
            self.taken.append(json.loads(request.content))
            return httpx.Response(200), ""

        return self.world.network._travel(0.2, arrive)

    def start(self, function, event):
        for _ in range(self.world.random.choice([1, 1, 2])):  # Lambda may deliver an event twice.
            self.world.clock.spawn(partial(self.invoke, function, event), after=0.05)

    def invoke(self, function, event=None):
        self.world.tally[function] += 1
        with suppress(Killed, JobFailed):
            self.world.sandbox.functions.invoke(function, event or {})

    def ping(self, job, signal):
        with suppress(Killed):
            self.gateway.route(
                HttpRequest("GET", f"/ping/{self.secrets[job]}/{signal}", {}, {}, b"")
            )

    def wave(self, weather):
        world, pick = self.world, self.world.random
        world.network.weather, spread = weather, pick.choice([0.05, 3, 25])
        actions = [partial(self.ping, job, pick.choice(["fail", "0"])) for job in JOBS]
        for action in (*actions, *[partial(self.invoke, "check-health")] * pick.choice([0, 1, 2])):
            world.clock.spawn(action, after=pick.uniform(0, spread))
        world.clock.run_until_idle()

    def catch_up(self):
        self.world.network.weather = Weather()
        self.world.clock.jump(31 * 60)  # With so long between its failures, no job is flapping.
        self.world.clock.spawn(partial(self.invoke, "check-health"))
        self.world.clock.run_until_idle()

    def states(self):
        agents = self.world.sandbox.call("get-fleet-status", {})["agents"]
        return {agent["agent_name"]: agent["state"] for agent in agents}

    def told(self, job):
        """The signs of its lines. A webhook knows a repeat by its id."""
        alerts = {alert["id"]: alert["message"] for alert in self.taken}
        return re.findall(rf"(?m)^(\S+) {job} ", "\n".join(alerts.values()))


@pytest.mark.parametrize("seed", range(4))
def test_each_change_is_told_once_and_in_order(world, monkeypatch, seed):
    played, expected = Round(world, seed, monkeypatch), {job: [] for job in JOBS}
    has_kills = seed > 0
    for _ in range(12):
        played.wave(Weather(kill=0.02, table=0.05) if has_kills else Weather())
        played.catch_up()
        for job, state in played.states().items():
            if (state == "failed") != (expected[job][-1:] == ["❌"]):
                expected[job].append("❌" if state == "failed" else "✅")
        assert {job: played.told(job) for job in JOBS} == expected

    repeats = sum(count - 1 for count in Counter(each["id"] for each in played.taken).values())
    mishaps = sum(n for what, n in world.tally.items() if what.startswith(("killed", "SQLite")))
    assert repeats <= mishaps  # Only a sender that could not record its success sends again.
    assert (mishaps > 0, world.tally[SEND_ALERTS] > 10) == (has_kills, True)
