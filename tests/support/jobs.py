"""A fleet of one agent, which pings or writes digests."""

import uuid

from notion_fleet_local.setup.keys import create_ping_key
from tests.support.watching import alert_lines, status

NAME = "Job"


def rid(number):
    return str(uuid.UUID(int=number))


class Job:
    def __init__(self, box):
        self.box, self.address = box, None
        box.sandbox.variables.update(AGENT_REGISTRY_DATABASE_ID="", REVIEWS_DATABASE_ID="")
        self.apply()

    def apply(self, *lines, more=""):
        self.box.apply("\n".join(["[[agents]]", f'name = "{NAME}"', *lines]), append=more)

    def ping(self, action="", minutes=0, content=None, headers=None, **query):
        self.address = self.address or create_ping_key(self.box.sandbox.operator, NAME)[1]
        self.box.clock.advance(minutes=minutes)
        url = f"/ping/{self.address}{action}"
        return self.box.http.post(url, params=query, content=content, headers=headers).status_code

    def start(self, minutes=0, **more):
        self.box.clock.advance(minutes=minutes)
        return self.box.ok("start-agent-run", agent_name=NAME, **more)

    def digest(self, value="complete", minutes=0, **more):
        self.box.clock.advance(minutes=minutes)
        body = {"status_value": value, "run_time": self.box.clock.now().isoformat()} | more
        return self.box.ok("write-agent-digest", agent_name=NAME, **body)

    @property
    def status(self):
        return status(self.box, NAME)

    @property
    def state(self):
        return self.status["state"]

    @property
    def history(self):
        return self.box.ok("get-run-history", agent_name=NAME, days=400)

    @property
    def runs(self):
        """Oldest first."""
        return self.history["runs"][::-1]

    @property
    def outcomes(self):
        return [run["outcome"] for run in self.runs]

    @property
    def told(self):
        self.box.tick()
        return alert_lines(self.box, NAME)

    @property
    def spent(self):
        return self.box.ok("forecast-credits")["spent_dollars"]
