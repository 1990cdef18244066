"""A fleet of jobs that only ping, and what its operator is told."""

from notion_fleet.runtime import SEND_ALERTS
from notion_fleet_local.setup.keys import create_ping_key


class Jobs:
    def __init__(self, box):
        self.box, self._addresses, self._read = box, {}, 0

    def apply(self, **entries):
        """Each keyword is a job's name, with the rest of its entry."""
        self.box.apply("".join(f'[[agents]]\nname = "{n}"\n{e}\n' for n, e in entries.items()))

    def ping(self, name, signal="", output=b""):
        if name not in self._addresses:
            self._addresses[name] = create_ping_key(self.box.sandbox.operator, name)[1]
        answer = self.box.http.post(f"/ping/{self._addresses[name]}/{signal}", content=output)
        assert answer.status_code == 200

    def run_started(self):
        """Runs what the sandbox has held back, as Lambda would have."""
        while started := self.box.sandbox.started_alerts:
            self.box.sandbox.functions.invoke(SEND_ALERTS, started.pop(0))

    def each_minute(self, name, signals):
        """A signal of None is a run that does not happen. The check runs as it is scheduled."""
        for signal in signals:
            self.box.clock.advance(minutes=1)
            if signal is not None:
                self.ping(name, signal)
            self.run_started()
            if self.box.clock.now().minute % 5 == 1:
                self.box.tick()

    def news(self):
        """The subjects of the alerts since the last call."""
        subjects = [each["subject"].removeprefix("notion-fleet: ") for each in self.box.alerts]
        new, self._read = subjects[self._read :], len(subjects)
        return new
