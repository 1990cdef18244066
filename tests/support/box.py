"""The sandbox as tests drive it: over HTTP, with a view of Notion and of the AWS calls."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from zoneinfo import ZoneInfo

import httpx

from notion_fleet.fleet.file import default_fleet_text
from notion_fleet_local.loopback import HttpResponse
from notion_fleet_local.setup.apply import apply_fleet
from notion_fleet_local.setup.keys import create_key
from tests.support import bodies
from tests.support.as_dynamodb import NotedTable
from tests.support.pages import paragraph, rich

KEY = "operator-key"
CHICAGO = ZoneInfo("America/Chicago")
START = "2027-01-13 08:05"


def chicago(text):
    """An instant from wall time in Chicago, unless it has an offset."""
    stated = datetime.fromisoformat(text)
    return stated.replace(tzinfo=stated.tzinfo or CHICAGO).astimezone(ZoneInfo("UTC"))


class Reply(dict):
    status: int


class Box:
    def __init__(self, sandbox, logs):
        self.sandbox, self.notion, self.clock, self._logs = (
            sandbox,
            sandbox.notion,
            sandbox.clock,
            logs,
        )
        self.http = httpx.Client(base_url=sandbox.url, timeout=60, verify=False)
        self.aws_calls, self.all_aws_calls, self._aws_faults = [], [], []
        sandbox.aws.intercept = self._intercept
        for name, runtime in sandbox.functions.runtimes.items() if sandbox.database else ():
            noted = NotedTable(sandbox.database, sandbox.stack_name, name, self.all_aws_calls)
            runtime.platform.database = noted
        self.clock.pace = 0  # pauses between retries take no real time
        self.reset()

    def reset(self):
        self.at(START)
        self.sandbox.reset()
        self._logs.seek(0)
        self._logs.truncate()
        self.clear_calls()

    def close(self):
        self.http.close()
        self._aws_faults.clear()

    # Calling

    def post(self, worker, body=None, key=KEY, content=None):
        content = json.dumps({} if body is None else body) if content is None else content
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        response = self.http.post(f"/{worker}", content=content, headers=headers)
        reply = Reply(response.json())
        reply.status = response.status_code
        return reply

    def ok(self, worker, key=KEY, **body):
        reply = self.post(worker, body, key)
        assert reply.status == 200, reply
        return reply

    def digest(self, agent="GitHub Insyncerator", key=KEY, **changes):
        body = bodies.digest(self.fleet.find(agent), self.clock.now()) | changes
        return self.post("write-agent-digest", body, key)

    def check(self, agent="GitHub Insyncerator", **more):
        return self.ok("check-upstream-status", agent_name=agent, **more)

    def handoff(self, reason="Needs a look", key=KEY, **changes):
        return self.post("create-handoff-marker", bodies.handoff(reason) | changes, key)

    def at_once(self, calls):
        """Runs the callables side by side, with real pauses, and gives their results."""
        self.clock.pace = 1
        try:
            with ThreadPoolExecutor(len(calls)) as pool:
                return list(pool.map(lambda call: call(), calls))
        finally:
            self.clock.pace = 0

    # Time

    def at(self, when):
        self.clock.set(chicago(when) if isinstance(when, str) else when)

    def tick(self, at=None):
        if at:
            self.at(at)
        self.ok("_sandbox/tick")

    def recover(self, ticks=2):
        """Heals Notion and lets the five-minute schedules catch up."""
        self.notion.heal()
        for _ in range(ticks):
            self.clock.advance(minutes=5)
            self.tick()

    # The operator

    @property
    def fleet(self):
        return self.sandbox.operator.begin(10).fleet

    def apply(self, text=None, replace=(), append=""):
        """Puts a fleet.toml in force: the default one, with `replace` pairs and `append`."""
        text = text or default_fleet_text()
        for old, new in dict(replace).items():
            assert old in text
            text = text.replace(old, new)
        apply_fleet(self.sandbox.operator, f"{text}\n{append}")
        self.sandbox.forget_caches()

    def connect_github(self):
        """The default fleet with a `[github]` table, whose owner has one repo."""
        self.apply(append='[github]\nowner = "birchworks"')
        return self.sandbox.github.add_repo("birchworks/site")

    def key_for(self, agent):
        return create_key(self.sandbox.operator, agent)[1]

    @property
    def alerts(self):
        return self.ok("_sandbox/alerts")["alerts"]

    @property
    def logs(self):
        return self._logs.getvalue()

    @property
    def log_entries(self):
        return list(map(json.loads, self.logs.splitlines()))

    # Notion

    def rows(self, database="docs"):
        return self.notion.rows(self.sandbox.databases[database])

    def source_id(self, database):
        answer = self.notion.request("GET", f"databases/{self.sandbox.databases[database]}")
        return answer["data_sources"][0]["id"]

    def change_columns(self, database, properties):
        path = f"data_sources/{self.source_id(database)}"
        self.notion.request("PATCH", path, {"properties": properties})

    def type_page(self, title, *blocks, database="docs", at=None, properties=None):
        """A page made in Notion itself. Blocks are Notion's JSON, or text for a paragraph."""
        body = {
            "parent": {"data_source_id": self.source_id(database)},
            "properties": {"title": {"title": rich(title)}, **(properties or {})},
            "children": [paragraph(b) if isinstance(b, str) else b for b in blocks],
        }
        at = chicago(at) if isinstance(at, str) else at
        return self.notion.request("POST", "pages", body, by_person=True, at=at)

    def edit_page(self, page_id, **body):
        return self.notion.request("PATCH", f"pages/{page_id}", body, by_person=True)

    def edit_block(self, page_id, index, text):
        block_id = self.notion.blocks(page_id)[index]["id"]
        body = {"paragraph": {"rich_text": rich(text)}}
        self.notion.request("PATCH", f"blocks/{block_id}", body, by_person=True)

    def lines(self, page_id):
        return [
            "".join(part["plain_text"] for part in block[block["type"]]["rich_text"])
            for block in self.notion.blocks(page_id)
        ]

    # AWS

    def clear_calls(self):
        self.notion.calls.clear()
        self.aws_calls.clear()

    def table_calls(self, function):
        assert not self.sandbox.database, "mark this test dynamodb"
        return [
            c.operation for c in self.aws_calls if (c.caller, c.service) == (function, "dynamodb")
        ]

    def fail_aws(self, error, times=1, when=lambda call: True, after_saving=False, status=400):
        """The next matching calls, by any function but the authorizer, get this error body."""
        self._aws_faults += [(when, HttpResponse.json(status, error), after_saving)] * times

    def heal_aws(self):
        self._aws_faults.clear()

    def _intercept(self, call, forward):
        self.aws_calls.append(call)
        self.all_aws_calls.append(call)
        if call.caller not in ("authorizer", "operator"):
            for fault in self._aws_faults:
                when, response, after_saving = fault
                if when(call):
                    self._aws_faults.remove(fault)
                    if after_saving:
                        forward()
                    return response
        return forward()
