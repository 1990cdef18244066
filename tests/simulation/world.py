"""The sandbox on simulated time, as the actors see it."""

import io
import json
import random
from collections import Counter
from contextlib import contextmanager, nullcontext
from datetime import timedelta
from unittest import mock

from notion_fleet.fleet.file import default_fleet_text
from notion_fleet.transports.http import JobFailed
from notion_fleet_local.api_events import OPERATOR, http_event
from notion_fleet_local.setup.apply import apply_fleet
from notion_fleet_sandbox.sandbox import Sandbox
from notion_fleet_sandbox.sqlite_store import passing_table
from tests.simulation.network import Killed, Network, Weather
from tests.simulation.scheduler import Scheduler
from tests.support.box import KEY, Reply, chicago
from tests.support.pages import paragraph, rich

# A round crosses midnight in UTC, and its operations end before midnight in Chicago.
START = chicago("2027-01-13 17:40")
_LONGEST_ANSWER_SECONDS = 25


@contextmanager
def running_world(store="dynamodb"):
    logs = io.StringIO()
    clock = Scheduler(START)
    with passing_table() if store == "sqlite" else nullcontext() as database:
        with mock.patch("notion_fleet_sandbox.sandbox.SandboxClock", return_value=clock):
            sandbox = Sandbox(KEY, logs=logs, database=database)
        with sandbox:
            yield World(sandbox, logs)


class World:
    def __init__(self, sandbox, logs):
        self.sandbox, self.notion, self.clock = sandbox, sandbox.notion, sandbox.clock
        self.logs = logs
        self.network = Network(sandbox)

    def begin(self, seed):
        self.random = self.network.random = random.Random(seed)
        random.seed(seed)  # the jitter between retries
        self.tally = self.network.tally = Counter()
        self.network.weather = Weather()
        self.problems, self.unshared = [], None
        self.logs.seek(0)
        self.logs.truncate()
        self.clock.restart()
        self.sandbox.reset()
        operator = f'operator = "{self.notion.person_id}"\n'
        apply_fleet(self.sandbox.operator, operator + default_fleet_text())
        self.sandbox.forget_caches()
        self.fleet = self.sandbox.operator.begin(10).fleet

    def chance(self, share):
        return self.random.random() < share

    def expect(self, holds, problem):
        if not holds:
            self.problems.append(problem)

    # Calling

    def post(self, worker, body, may_refuse_with=None):
        """None if it was refused, or if the caller cannot tell: a 503, or a killed function."""
        self.tally[f"operations: {worker}"] += 1
        began = self.clock.monotonic()
        answer = self._invoke(worker, http_event(f"/{worker}", json.dumps(body).encode(), OPERATOR))
        if answer is None:
            return None
        reply = Reply(json.loads(answer["body"]))
        reply.status = answer["statusCode"]
        self.tally[f"answered {reply.status}"] += 1
        took = self.clock.monotonic() - began
        self.expect(took < _LONGEST_ANSWER_SECONDS, f"{worker} took {took:.0f} s")
        self.expect(reply.status in (200, 202, 503, may_refuse_with), f"{worker} answered {reply}")
        return reply if reply.status < 300 else None

    def deliver_waiting(self):
        self.tally["delivery runs"] += 1
        try:
            self._invoke("deliver-waiting", {})
        except JobFailed as failure:
            self.expect(str(failure) == "StoreUnavailable", f"deliver-waiting met {failure}")

    def at_once(self, actions):
        for action in actions:
            self.clock.spawn(action, after=self.random.uniform(0, 0.3))

    def _invoke(self, function, event):
        if self.chance(0.05):
            self.sandbox.functions.runtimes[function].forget()
        try:
            return self.sandbox.functions.invoke(function, event)
        except Killed:
            return None

    # What a person sees and does in Notion

    def rows(self, database):
        return self.notion.rows(self.sandbox.databases[database])

    def lines(self, page_id):
        texts = (block[block["type"]]["rich_text"] for block in self.notion.blocks(page_id))
        return ["".join(part["plain_text"] for part in text) for text in texts if text]

    def by_hand(self, method, path, body=None, at=None):
        # The stand-in hides an unshared database from everyone, but a person still has it.
        if self.unshared:
            self.notion.share(self.unshared)
        answer = self.notion.request(method, path, body, by_person=True, at=at)
        if self.unshared:
            self.notion.unshare(self.unshared)
        return answer

    def source_id(self, database):
        answer = self.by_hand("GET", f"databases/{self.sandbox.databases[database]}")
        return answer["data_sources"][0]["id"]

    def type_page(self, database, title, *lines, days_ago=0, **options):
        selects = {column: {"select": {"name": name}} for column, name in options.items()}
        body = {
            "parent": {"data_source_id": self.source_id(database)},
            "properties": {"title": {"title": rich(title)}, **selects},
            "children": [paragraph(line) for line in lines],
        }
        return self.by_hand("POST", "pages", body, self.clock.now() - timedelta(days=days_ago))
