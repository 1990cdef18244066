"""A fleet of jobs in a data folder, driven in this process or served by another."""

import re
import socket
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import datetime
from itertools import cycle
from pathlib import Path

from notion_fleet_local.embedded.fleet import EmbeddedFleet, log_to_stderr
from notion_fleet_local.embedded.folder import DataFolder
from notion_fleet_local.embedded.sqlite import SqliteTable
from notion_fleet_local.hosting.gateway import Gateway
from notion_fleet_local.hosting.template import load_template
from notion_fleet_local.loopback import HttpRequest, HttpResponse
from notion_fleet_local.setup.apply import apply_fleet
from notion_fleet_local.setup.keys import create_ping_key
from notion_fleet_sandbox.clock import SandboxClock

NO_NOTION = {"NOTION_BASE_URL": "http://127.0.0.1:9"}  # No database is set, so nothing calls it.
_CLIENTS = 8


class CountedTable:
    """Counts each key that is asked for, found or not, and each item of a query."""

    def __init__(self, table: SqliteTable) -> None:
        self.table, self.items_read = table, 0

    def __getattr__(self, name: str):
        return getattr(self.table, name)

    def get(self, key):
        self.items_read += 1
        return self.table.get(key)

    def get_many(self, keys):
        keys = list(keys)
        self.items_read += len(keys)
        return self.table.get_many(keys)

    def query(self, *arguments):
        for item in self.table.query(*arguments):
            self.items_read += 1
            yield item


class Jobs:
    def __init__(self, database: SqliteTable) -> None:
        self.table = CountedTable(database)
        self.fleet = EmbeddedFleet(self.table, NO_NOTION, log_to_stderr("ERROR"))
        self.fleet.start = lambda function, event: None  # Only the request itself is measured.
        self.runtime, self.clock = self.fleet.runtime, SandboxClock()
        self.runtime.clock = self.clock
        self._gateway = Gateway(load_template().routes, self.fleet.functions.invoke)

    def path_of(self, name: str) -> str:
        return f"/ping/{create_ping_key(self.runtime, name)[1]}"

    def request(self, method: str, path: str, body: bytes = b"", **headers: str) -> HttpResponse:
        response = self._gateway.route(HttpRequest(method, path, {}, headers, body))
        assert response.status < 400, response
        return response

    def check(self) -> None:
        self.fleet.functions.invoke("check-health", {})

    def cost_of(self, work: Callable[[], object]) -> tuple[int, float]:
        """The items that it reads, and its seconds of CPU."""
        items, began = self.table.items_read, time.process_time()
        work()
        return self.table.items_read - items, time.process_time() - began


@contextmanager
def jobs_in(folder: Path, count: int, entry: str, at: datetime | None = None) -> Iterator[Jobs]:
    """They are called job-0, job-1 and so on, and `entry` is the rest of each one's entry."""
    agents = (f'[[agents]]\nname = "job-{number}"\n{entry}\n' for number in range(count))
    with closing(DataFolder(folder).open_table()) as database:
        jobs = Jobs(database)
        if at:
            jobs.clock.set(at)
        apply_fleet(jobs.runtime, "[pings]\nper_minute = 100000\n" + "".join(agents))
        yield jobs


def ping_until(is_over: Callable[[], bool], port: int, paths: Sequence[str]) -> int:
    """As fast as eight clients can. Gives the number of pings."""

    def client(number: int) -> int:
        """On a bare socket, so that the clients take little of the two cores."""
        with socket.create_connection(("127.0.0.1", port)) as connection:
            for count, path in enumerate(cycle(paths[number::_CLIENTS])):
                if is_over():
                    return count
                connection.sendall(f"GET {path} HTTP/1.1\r\nHost: bench\r\n\r\n".encode())
                answer = connection.recv(4096)
                assert answer.startswith(b"HTTP/1.1 200"), answer
                while not answer.endswith(b"\r\n\r\nOK"):
                    answer += connection.recv(4096)
        return 0

    with ThreadPoolExecutor(_CLIENTS) as pool:
        return sum(pool.map(client, range(_CLIENTS)))


def peak_megabytes(pid: int) -> float:
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024
