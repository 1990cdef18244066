"""Kills a loaded server again and again: `python -m tests.embedded.kills [--kills N]`.

Clients send digests and pings without a pause. Two of them first send again the digests that got no
answer, which can keep them waiting for the dead server's lease.
"""

import argparse
import io
import itertools
import random
import re
import sys
import tempfile
import threading
import time
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from unittest import mock

import httpx

from notion_fleet.base.store.record import Range
from notion_fleet.monitor.runs.records import StoredRun
from notion_fleet.outbox.records import DeliveryProgress
from notion_fleet_local.embedded.deployment import Embedded
from notion_fleet_local.embedded.folder import DataFolder
from notion_fleet_local.setup.keys import create_key, create_ping_key
from notion_fleet_sandbox.sandbox import Sandbox
from tests.support import bodies
from tests.support.served import Served, notion_variables

_CLIENTS, _PINGERS = 8, 4


class Load:
    def __init__(self, agents, key, now):
        self.agents, self.key, self.began = agents, key, now
        self.numbers, self.to_resend = itertools.count(), []
        self.acknowledged, self.cut_off, self.refused = set(), set(), []
        self.pings = {}  # whether each was acknowledged, by its run's id

    def run_until_killed(self, server, answered, resends):
        while True:
            try:
                number = self.to_resend.pop() if resends else next(self.numbers)
            except IndexError:
                number = next(self.numbers)
            try:
                reply = server.post("write-agent-digest", self.key, self.digest(number))
            except httpx.TransportError:
                self.cut_off.add(number)
                self.to_resend += [] if resends else [number]
                return
            if reply.is_success:
                self.acknowledged.add(number)
            else:
                self.refused.append(reply.text)
            answered.set()

    def ping_until_killed(self, server, secret):
        while True:
            self.pings[run_id := uuid.uuid4().hex] = False
            try:
                reply = server.http.get(f"/ping/{secret}", params={"rid": run_id})
            except httpx.TransportError:
                return
            self.pings[run_id] = reply.is_success
            if reply.status_code not in (200, 429):
                self.refused.append(reply.text)

    def digest(self, number):
        agent = self.agents[number % len(self.agents)]
        body = bodies.digest(agent, self.run_time(number))
        return body | {"summary": f"Run <{number}>."}

    def run_time(self, number):
        return self.began.replace(microsecond=0) - timedelta(seconds=number)


def kill_repeatedly(sandbox, folder, kills):
    """What went wrong, and a tally."""
    variables, chance = notion_variables(sandbox), random.Random(0)
    with mock.patch.dict("os.environ", variables):
        fleet = Embedded(DataFolder(folder)).fleet
        agents = fleet.runtime.begin(10).fleet.agents
        load = Load(agents, create_key(fleet.runtime, None)[1], sandbox.clock.now())
        pingers = itertools.islice(itertools.cycle(agents), kills * _PINGERS)
        secrets = [create_ping_key(fleet.runtime, agent.name)[1] for agent in pingers]
        fleet.database.close()  # so that each server has to recover the file by itself
        for _ in range(kills):
            answered = threading.Event()
            with (
                ThreadPoolExecutor(_CLIENTS + _PINGERS) as pool,
                Served(folder, variables) as server,
            ):
                clients = [
                    pool.submit(load.run_until_killed, server, answered, n < 2)
                    for n in range(_CLIENTS)
                ]
                assert answered.wait(60)
                clients += [
                    pool.submit(load.ping_until_killed, server, secrets.pop())
                    for _ in range(_PINGERS)
                ]
                time.sleep(chance.uniform(0, 0.6))
                server.process.kill()
                for client in clients:
                    client.result()
        fleet = Embedded(DataFolder(folder)).fleet
        with closing(fleet.database):
            return _verify(sandbox, fleet, load)


def _verify(sandbox, fleet, load):
    store = fleet.runtime.store(600)
    waiting = len(list(store.query(DeliveryProgress.all())))
    fleet.runtime.clock, sandbox.clock.pace = sandbox.clock, 0
    for _ in range(10):
        sandbox.clock.advance(minutes=5)
        fleet.functions.invoke("deliver-waiting", {})

    rows = [row for name in ("docs", "home_docs") for row in _rows(sandbox, name)]
    pages = Counter(int(re.search(r"Run <(\d+)>", row)[1]) for row in rows)
    spans = (Range(StoredRun, f"RUNS#{agent.id}") for agent in load.agents)
    recorded = [stored.run for span in spans for stored in store.query(span)]
    runs = Counter(r.run_time for run in recorded for r in run.reports if r.source == "digest")
    pinged = Counter(run.ids.get("rid") for run in recorded)
    problems = [f"refused: {text}" for text in load.refused]
    for number in sorted(load.acknowledged | load.cut_off):
        found = runs[load.run_time(number)], pages[number]
        if found != (1, 1) and (number in load.acknowledged or found != (0, 0)):
            problems.append(f"digest {number} has {found[0]} runs and {found[1]} pages")
    for run_id, is_acknowledged in load.pings.items():
        if pinged[run_id] not in (1, int(is_acknowledged)):
            problems.append(f"ping {run_id} has {pinged[run_id]} runs")
    problems += filter(None, [fleet.database.damage()])
    return problems, {
        "pings acknowledged": sum(load.pings.values()),
        "digests acknowledged": len(load.acknowledged),
        "cut off by a kill": len(load.cut_off),
        "left in the outbox by the kills": waiting,
        "pages": len(rows),
    }


def _rows(sandbox, name):
    rows = sandbox.notion.rows(sandbox.databases[name])
    return [str(sandbox.notion.blocks(row["id"])) for row in rows]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    kills = parser.parse_args().kills
    with Sandbox("unused", logs=io.StringIO()) as sandbox, tempfile.TemporaryDirectory() as folder:
        problems, tally = kill_repeatedly(sandbox, Path(folder, "fleet"), kills)
    for line in [*problems, *(f"{number:>7,}  {what}" for what, number in tally.items())]:
        print(line)
    print(f"{kills} kills, {len(problems)} problems")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
