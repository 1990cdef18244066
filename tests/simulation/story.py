"""Days of two agents' lives through the real handlers, held against the oracle at every step."""

import random
import uuid
from datetime import datetime, timedelta

from notion_fleet.base.times import FOREVER
from notion_fleet.intake.digests.rules.digest import Digest
from notion_fleet.intake.digests.writing import write_digest
from notion_fleet.monitor.runs.rules.reports import Client, Work
from notion_fleet_local.setup.apply import apply_fleet
from notion_fleet_local.setup.keys import create_ping_key
from tests.simulation.network import Weather
from tests.simulation.oracle import SLOT_HOURS, History, Said
from tests.support import bodies
from tests.support.pages import rich

STEPS = 45
_AUDITOR, _REPORTER = "Auditor", "Reporter"
_TYPES = {_AUDITOR: ("Scan", "Cleanup"), _REPORTER: ("Report",)}
_CLIENTS = ("Birch", "Cedar")


def play_story(world, seed):
    """Gives what went wrong."""
    world.begin(seed)
    # Chances of its own, so that a seed is one story on either table, whatever calls are made.
    world.network.random = random.Random(seed)
    story = Story(world)
    for _ in range(STEPS):
        story.step()
        if world.problems:
            break
    return world.problems


class Story:
    def __init__(self, world):
        self.world, self.pick = world, world.random.choice
        self.histories = {name: History(_TYPES[name][0]) for name in _TYPES}
        self.schedules = {name: self._some_schedule(name) for name in _TYPES}
        self.suspended, self.sent, self.pages, self.log = set(), [], [], []
        world.sandbox.variables["AGENT_REGISTRY_DATABASE_ID"] = ""
        self._apply()
        operator = world.sandbox.operator
        self.addresses = {name: create_ping_key(operator, name)[1] for name in _TYPES}
        self._check_health()

    @property
    def now(self):
        return self.world.clock.now()

    def step(self):
        self._wait(self.pick([4, 4, 4, 9, 23, 47, 113, 227]))
        # Pages must be made at once. DynamoDB's faults pass with a retry; a disk's do not.
        faults = self.pick([0, 0, 0.1])
        self.world.network.weather = Weather(table=0 if self.world.sandbox.database else faults)
        weights = {
            self.write: 5,
            self.audit: 4,
            self.write_in_notion: 3,
            self.start: 2,
            self.ping_start: 3,
            self.ping_end: 4,
            self.wrong_clock: 0.7,
            self.resend: 1,
            self.edit_page: 1,
            self.trash_page: 2,
            self.edit_schedule: 1,
            self.suspend_or_resume: 0.7,
        }
        (act,) = self.world.random.choices(list(weights), list(weights.values()))
        name = self.pick([_AUDITOR, _AUDITOR, _REPORTER])
        self.log.append(f"{self.now:%d %H:%M} {act.__name__} {name} {act(name)}")
        self.world.network.weather = Weather()
        self._compare()

    # What can happen

    def write(self, name):
        digest = self._new_digest(name)
        body = bodies.digest(self.world.fleet.find(name), digest.ran_at) | {
            "status_value": digest.status,
            "doc_type": digest.type,
            "summary": f"Run {len(self.log)}.",
        }
        self._post("write-agent-digest", body)
        self.histories[name].add(digest)
        self.sent.append((body, self.now))
        return digest

    def audit(self, name):
        """A digest that a worker writes in the agent's name, perhaps for one client."""
        client, kind = self.pick([*_CLIENTS, None, None]), self.pick(_TYPES[name])
        said = Said(self.now, self.now, "audit", self._new_digest(name).status, kind, client)
        self.world.network.weather = Weather()
        invocation = self.world.sandbox.operator.begin(20)
        words = dict.fromkeys(("scope", "input_versions", "summary"), f"Audit {len(self.log)}.")
        digest = Digest(
            agent=invocation.agent(name),
            status_type="report",
            status_value=said.status,
            run_time=self.now,
            digest_type=kind,
            **words,
        )
        whose = client and Client(id=None, name=client)
        work = Work(digest_type=kind, client=whose, is_scheduled=client is None)
        write_digest(invocation, digest, len(self.log), work)
        self.histories[name].add(said)
        return said

    def ping_start(self, name):
        """Many of these never end, as if the job had been killed."""
        rid = self.pick([None, uuid.UUID(int=len(self.log)).hex])
        self.histories[name].start(self.now, "ping", rid)
        self._ping(name, "/start", rid)
        return rid

    def ping_end(self, name):
        runs = self.histories[name].runs[-4:]
        rids = [r.rid for r in runs if r.rid and all(each.by != "ping" for each in r.said)]
        rid, is_good = self.pick([None, *rids, *rids]), self.pick([True, True, False])
        said = Said(self.now, self.now, "ping", "complete" if is_good else "failed")
        self.histories[name].add(said, rid)
        self._ping(name, "/0" if is_good else "/-9", rid)
        return said, rid

    def wrong_clock(self, _):
        """One check runs with the clock days ahead."""
        seconds = self.pick([1, 30]) * 24 * 3600
        self.world.clock.jump(seconds)
        self._check_health()
        self.world.clock.jump(-seconds)
        self._check_health()

    def write_in_notion(self, name):
        digest = self._new_digest(name)
        lines = f"Status: {digest.status}", f"Run Time: {digest.ran_at.isoformat()}"
        page = self.world.type_page("docs", f"{digest.type} — 2027-01-13", *lines)
        self.histories[name].add(digest)
        self.pages.append((name, digest, page["id"]))
        self._check_health()
        return digest

    def start(self, name):
        if name not in self.suspended:  # Or it would be told not to proceed.
            self.histories[name].start(self.now, "agent")
            self._post("start-agent-run", {"agent_name": name})

    def resend(self, _):
        if recent := [body for body, at in self.sent if self.now - at < timedelta(hours=20)]:
            pages, body = len(self.world.rows("docs")), self.pick(recent)
            runs = self.histories[body["agent_name"]].runs
            starts = [at for run in runs for at in run.starts.values()]
            # After a start, the same digest can be a new run.
            if not any(
                start > datetime.fromisoformat(body["run_time_chicago"]) for start in starts
            ):
                self._post("write-agent-digest", body)
                self.world.expect(len(self.world.rows("docs")) == pages, "a resend made a page")

    def edit_page(self, _):
        for _, digest, page_id in self._recent_pages():
            digest.status = self.pick(["complete", "failed"])
            block = self.world.notion.blocks(page_id)[0]["id"]
            line = {"paragraph": {"rich_text": rich(f"Status: {digest.status}")}}
            self.world.by_hand("PATCH", f"blocks/{block}", line)
            self._check_health()
            return digest
        return None

    def trash_page(self, _):
        for name, digest, page_id in self._recent_pages():
            self.world.by_hand("PATCH", f"pages/{page_id}", {"in_trash": True})
            self.pages.remove((name, digest, page_id))
            if digest.status == "complete":  # bad news stands
                (run,) = (each for each in self.histories[name].runs if digest in each.said)
                run.said = run.said if run.said[1:] else []  # Another report shows the run too.
            self._check_health()
            return digest
        return None

    def edit_schedule(self, name):
        self.schedules[name] = self._some_schedule(name)
        self._apply()
        return self.schedules[name]

    def suspend_or_resume(self, name):
        self.suspended ^= {name}
        if name in self.suspended:
            self.histories[name].suspensions.append([self.now, FOREVER])
        else:
            self.histories[name].suspensions[-1][1] = self.now
        self._apply()
        return name in self.suspended

    # The comparison

    def _compare(self):
        status = self._post("get-fleet-status", {})
        for agent in status["agents"]:
            name = agent["agent_name"]
            owed = self.histories[name].open_problems(self.now)
            shown = {problem["kind"] for problem in agent["open_problems"]}
            story = "\n".join(["", *self.log])
            self.world.expect(owed <= shown, f"a false all-clear: {name} is {owed - shown}{story}")
            self.world.expect(shown <= owed, f"a false alarm: {name} is not {shown - owed}{story}")
            if name not in self.suspended:
                self.world.expect(bool(owed) == bool(agent["problem"]), f"{name}'s state disagrees")
            self.world.tally["states with a problem" if owed else "states with none"] += 1

    # Plumbing

    def _new_digest(self, name):
        age = timedelta(hours=self.pick([0, 0, 0, 0, 9]))
        status = self.pick(["complete", "complete", "complete", "partial", "failed"])
        ran_at = (self.now - age).replace(second=0, microsecond=0)
        return Said(self.now, ran_at, "agent", status, self.pick(_TYPES[name]))

    def _recent_pages(self):
        recent = [each for each in self.pages if self.now - each[1].at < timedelta(hours=20)]
        return [self.pick(recent[-3:])] if recent else []

    def _some_schedule(self, name):
        return {hour: self.pick([None, None, *_TYPES[name][1:]]) for hour in SLOT_HOURS}

    def _wait(self, minutes):
        """To ten seconds past a minute that is no window's edge."""
        before = self.now
        after = (before + timedelta(minutes=minutes)).replace(second=10, microsecond=0)
        while after.minute in (59, 0, 29, 30) or self._is_an_hour_after_something(after):
            after += timedelta(minutes=1)
        self.world.clock.jump((after - before).total_seconds())
        at = before.replace(minute=0, second=0, microsecond=0)
        while (at := at + timedelta(hours=1)) <= after:
            for name in self.schedules.keys() - self.suspended:
                if at.hour in SLOT_HOURS:
                    self.histories[name].slots.append((at, self.schedules[name][at.hour]))

    def _is_an_hour_after_something(self, at):
        times = [
            t
            for history in self.histories.values()
            for run in history.runs
            for t in (*run.starts.values(), *(each.at for each in run.said))
        ]
        return any(
            abs(at - t - timedelta(hours=n)) < timedelta(seconds=90) for t in times for n in (1, 2)
        )

    def _apply(self):
        self.world.network.weather = Weather()
        text = 'zone = "UTC"\n' + "".join(map(self._entry, _TYPES))
        apply_fleet(self.world.sandbox.operator, text)
        for name, history in self.histories.items():
            history.planned = self.schedules[name]
        self.world.sandbox.forget_caches()
        self.world.fleet = self.world.sandbox.operator.begin(10).fleet

    def _entry(self, name):
        lines = (
            f'{{ cron = "0 {hour} * * *"' + (f', digest_type = "{wanted}" }}' if wanted else " }")
            for hour, wanted in self.schedules[name].items()
        )
        return (
            f'[[agents]]\nname = "{name}"\nemoji = "📊"\ndigest_types = {list(_TYPES[name])}\n'
            f"schedule = [{', '.join(lines)}]\n"
            f"suspended = {str(name in self.suspended).lower()}\n"
        )

    def _check_health(self):
        self.world.network.weather = Weather()
        self.world.sandbox.functions.invoke("check-health", {})

    def _ping(self, name, action, rid):
        self.world.network.weather = Weather()
        event = {
            "requestContext": {"http": {"method": "GET"}},
            "pathParameters": {"proxy": self.addresses[name] + action},
            "queryStringParameters": {"rid": rid} if rid else {},
        }
        for _ in range(2 if rid else 1):  # With an id, a ping can safely be sent again.
            status = self.world.sandbox.functions.invoke("ping", event)["statusCode"]
            self.world.expect(status == 200, f"a ping got {status}")

    def _post(self, worker, body):
        """A caller that gets no answer sends it again."""
        while (reply := self.world.post(worker, body)) is None and not self.world.problems:
            self.world.network.weather = Weather()
        return reply
