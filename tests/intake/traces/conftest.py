from datetime import timedelta

import pytest

from tests.support.traces import export


class Traced:
    name = "Scout"

    def __init__(self, box):
        box.apply('zone = "America/Chicago"\n[[agents]]\nname = "Scout"')
        self.box, self.key = box, box.key_for(self.name)

    def ago(self, seconds):
        return self.box.clock.now() - timedelta(seconds=seconds)

    def send(self, *spans, **options):
        response = export(self.box.http, self.key, list(spans), **options)
        assert response.status_code == 200, (response.content, self.box.logs)
        return response

    @property
    def runs(self):
        return self.box.ok("get-run-history", agent_name=self.name)["runs"]

    @property
    def state(self):
        return self.box.ok("get-fleet-status")["agents"][0]["state"]

    @property
    def month(self):
        (own,) = self.box.ok("forecast-credits")["agents"]
        return own["runs_so_far"], own["spent_dollars"]


@pytest.fixture
def scout(box):
    return Traced(box)
