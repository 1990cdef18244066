"""sync-github: one row an item, whatever people do on GitHub, and no false "complete"."""

import json
from contextlib import suppress
from datetime import timedelta
from unittest import mock

from notion_fleet.monitor.runs.long_runs import UnfinishedRun
from notion_fleet.transports.http import JobFailed
from notion_fleet_local.loopback import HttpResponse
from notion_fleet_local.setup.apply import apply_fleet
from tests.extras.github.support import on_github, shown, syncing_fleet
from tests.simulation.network import Killed
from tests.simulation.rounds import play_round

_FLEET = syncing_fleet().replace("run_on_schedule = true", "")


def play_github_round(world, seed):
    """Apart from the other actors, since it takes a fleet.toml of its own."""
    with mock.patch.dict(world.sandbox.aws.other_services):
        return play_round(world, seed, lambda world: [GitHub(world)], ("docs", "github_items"))


class GitHub:
    def __init__(self, world):
        self.world, self.github, self.pick = world, world.sandbox.github, world.random.choice
        self.issues, self.deleted, self.changed_at = [], [], 0
        apply_fleet(world.sandbox.operator, _FLEET)
        world.sandbox.forget_caches()
        world.sandbox.aws.other_services["lambda"] = self._start_job
        for number in range(3):
            self.github.add_repo(f"birchworks/repo{number}")
        for _ in range(12):
            self.open(world.clock.now() - timedelta(days=self.pick([1, 2, 3])))

    def operations(self):
        people = {self.open: 2, self.edit: 3, self.transfer: 1, self.delete: 0.5, self.rename: 0.3}
        return {self.sync: 3, self.dispatch: 1.5, **people}

    def sync(self):
        began = self.world.clock.monotonic()
        reply = self.world.post("sync-github", {"apply": True})
        if reply and reply["status_value"] == "complete" and self.changed_at < began:
            missing = set(on_github(self.github)) - set(self._rows())
            self.world.expect(not missing, f"a false all-clear: Notion lacks {missing}")
            self.world.tally["complete syncs verified"] += 1
        return reply

    def dispatch(self):
        self._unheard("dispatch-jobs", {})

    def open(self, at=None):
        title, is_pr = f"Item {len(self.issues) + len(self.deleted)}", self.world.chance(0.4)
        self.issues.append(self.github.add_issue(self._some_repo(), title, at, is_pr=is_pr))

    def edit(self):
        self.github.edit(self._some_issue(), state=self.pick(["open", "closed"]))

    def transfer(self):
        issue, to = self._some_issue(), self._some_repo()
        if not issue.is_pr and to is not issue.repo:
            self.github.transfer(issue, to, keeps_id=self.world.chance(0.5))

    def delete(self):
        issue = self._some_issue()
        self.github.delete(issue)
        self.issues.remove(issue)
        self.deleted.append(issue.title)

    def rename(self):
        self.github.rename(self._some_repo(), f"birchworks/at{self.changed_at * 1000:.0f}")

    def verify(self):
        clock, store = self.world.clock, self.world.sandbox.operator.store
        for _ in range(6):
            clock.run_until_idle()
            clock.jump(300)
            self.dispatch()
        clock.run_until_idle()
        self.world.expect(not any(store(10).query(UnfinishedRun.all())), "a sync never ends")
        clock.jump(8 * 24 * 3600)  # by when every repo is due to be listed whole
        last = self.sync()
        clock.run_until_idle()
        self.world.expect(last["status_value"] == "complete" or last["queued"], f"it ends {last}")
        rows = self._rows()
        titles = [title for _, title, _ in rows]
        doubled = {title for title in titles if titles.count(title) > 1}
        self.world.expect(not doubled, f"two rows for {doubled}")
        wrong = {row for row in rows if row[2] != "Gone"} ^ set(on_github(self.github))
        self.world.expect(not wrong, f"Notion and GitHub differ in {wrong}")
        self.world.tally["GitHub rows verified"] += len(rows)

    def _rows(self):
        return shown(self.world.rows("github_items"))

    def _some_issue(self):
        self.changed_at = self.world.clock.monotonic()
        return self.pick(self.issues)

    def _some_repo(self):
        self.changed_at = self.world.clock.monotonic()
        return self.pick(self.github.repos)

    def _start_job(self, request):
        name = request.path.split("/")[-2].removeprefix(f"{self.world.sandbox.stack_name}-")
        self.world.clock.spawn(lambda: self._unheard(name, json.loads(request.body)))
        return HttpResponse(202)

    def _unheard(self, function, event):
        with suppress(Killed, JobFailed):
            self.world.sandbox.functions.invoke(function, event)
        self.world.expect("Internal fault" not in self.world.logs.getvalue(), "a fault of ours")
