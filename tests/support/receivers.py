"""Servers on loopback that stand in for Slack and the like."""

import json
import threading
from contextlib import ExitStack

import pytest

from notion_fleet.monitor.channels.managing import add_channel
from notion_fleet_local.loopback import DropConnection, HttpResponse, LoopbackServer

SECRET_PATH = "/hooks/s3cr3t-t0pic"


class Receiver:
    """Answers with `script`, a status each, and then with `status`. Also: "hang" and "drop"."""

    def __init__(self):
        self.status, self.script, self.headers = 200, [], {}
        self.requests, self.taken = [], []
        self.objects_to = None  # a body with these bytes gets a 400
        self.released, self.on_taken = threading.Event(), lambda: None
        self.on_request = lambda: None

    def __call__(self, request):
        self.requests.append(request)
        self.on_request()
        status = self.script.pop(0) if self.script else self.status
        if self.objects_to and self.objects_to in request.body:
            status = 400
        if status == "hang":
            self.released.wait(30)
        if status in ("hang", "drop"):
            raise DropConnection
        if status == 200:
            self.taken.append(request)
            self.on_taken()
        return HttpResponse(status, f"Said of {request.path}".encode(), self.headers)

    @property
    def bodies(self):
        return [json.loads(request.body) for request in self.taken]

    @property
    def texts(self):
        return [b.get("text") or b.get("content") or b["message"] for b in self.bodies]


@pytest.fixture
def receiver(box):
    """Makes one, and adds it as a channel if it is given a kind."""
    with ExitStack() as stack:

        def make(kind=None, credentials=""):
            made = Receiver()
            made.server = stack.enter_context(LoopbackServer(made))
            stack.callback(made.released.set)
            made.url = made.server.url.replace("//", f"//{credentials}") + SECRET_PATH
            if kind:
                made.channel = add_channel(box.sandbox.operator.begin(10), kind, made.url)
            return made

        yield make
