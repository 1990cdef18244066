"""The rules of runs and problems, stated apart from the product and over a whole history."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

HOUR, EARLY = timedelta(hours=1), timedelta(minutes=30)
CYCLE = 3 * HOUR  # In a story, this long passes from the end of a slot's grace to the next slot.
SLOT_HOURS = range(0, 24, 4)


@dataclass(eq=False)
class Said:
    at: datetime
    ran_at: datetime
    by: str  # This is "agent", "audit" or "ping".
    status: str
    type: str | None = None
    client: str | None = None


@dataclass(eq=False)
class Run:
    type: str | None  # Its slot asked for this.
    starts: dict = field(default_factory=dict)
    rid: str | None = None
    said: list = field(default_factory=list)  # The good pages that were withdrawn are taken out.

    @property
    def began(self):
        return min([*self.starts.values(), *(each.at for each in self.said)])

    @property
    def is_bad(self):
        return any(each.status != "complete" for each in self.said)

    def is_overdue(self, now):
        return bool(self.starts) and (self.said[0].at if self.said else now) > self.began + HOUR

    def work(self, said):
        """The digest type and client. A ping is of its run's work."""
        earlier = (each for each in self.said if each.by != "ping" and each.at <= said.at)
        named = sorted(earlier, key=lambda each: each.by)
        source = said if said.by != "ping" else next(iter(named), None)
        return (source.type, source.client) if source else (self.type, None)


@dataclass
class History:
    first_type: str
    runs: list = field(default_factory=list)
    slots: list = field(default_factory=list)  # Each is a time and a digest type, or None.
    planned: dict = field(default_factory=dict)  # This has the digest type for each hour.
    suspensions: list = field(default_factory=list)

    # Which run something belongs to

    def start(self, at, by, rid=None):
        for run in reversed(self._runs()):
            is_running = run.starts and not run.said and at <= run.began + HOUR
            if is_running and by not in run.starts and not (rid and run.rid):
                break
        else:
            run = self._new_run(at)
        run.starts[by], run.rid = at, rid or run.rid

    def add(self, said, rid=None):
        runs = self._runs()
        if rid:
            (run,) = (each for each in runs if each.rid == rid)
        else:
            last = max((r for r in runs if r.said), key=lambda r: r.said[-1].at, default=None)
            runs = [r for r in runs if r is last or not (r.said or said.at > r.began + 2 * HOUR)]
            able = (r for r in reversed(runs) if self._takes(r, said, is_newest=r is runs[-1]))
            run = next(able, None) or self._new_run(said.at)
        run.said.append(said)
        return run

    def _takes(self, run, said, is_newest):
        if not run.said:
            is_slow = said.at <= run.began + 2 * HOUR and said.at < _next_window(run.began)
            return said.at <= run.began + HOUR or (is_newest and is_slow)
        has, ended = {each.by for each in run.said}, run.said[0].at
        is_new_kind = said.by not in has or (said.by == "audit" and "agent" in has)
        if not (is_newest and is_new_kind and said.at - ended <= HOUR):
            return False
        is_asked = _next_window(ended) + EARLY <= said.at or any(
            ended < slot[0] <= said.at and not self._is_met(*slot, said.at) for slot in self.slots
        )
        return (said.by == "ping" and "ping" in run.starts) or not is_asked

    def _new_run(self, at):
        owed = [s for s in self.slots if _fits(at, s[0]) and not self._is_met(*s, at)]
        coming = (at + EARLY).replace(minute=0, second=0, microsecond=0)
        if coming > at and coming.hour in SLOT_HOURS:
            slot = (coming, self.planned[coming.hour])
            owed += [] if self._is_met(*slot, at) else [slot]
        self.runs.append(Run(owed[0][1] if owed else None))
        return self.runs[-1]

    def _runs(self):
        return sorted((r for r in self.runs if r.starts or r.said), key=lambda run: run.began)

    # What is wrong

    def open_problems(self, now):
        return {*self._failures(), *self._timeouts(now), *self._misses(now)}

    def _failures(self):
        for run in self._runs():
            for bad in (each for each in run.said if each.status != "complete"):
                worst, ran_at = self._first(run, bad), self._main(run, bad).ran_at
                wanted, client = run.work(bad)
                good = self._good_after(worst.at, ran_at, wanted, run)
                if not any(its_client in (None, client) for _, its_client in good):
                    yield worst.status

    def _timeouts(self, now):
        for run in (each for each in self._runs() if each.is_overdue(now) and not each.said):
            good = self._good_after(run.began + HOUR, run.began, run.type, run)
            if not any(client is None and not other.is_overdue(now) for other, client in good):
                yield "timed_out"

    def _misses(self, now):
        for at, wanted in (slot for slot in self.slots if slot[0] + HOUR < now):
            running = (r for r in self._runs() if not r.said and not r.is_overdue(now))
            is_met = self._is_met(at, wanted, now) or any(_fits(r.began, at) for r in running)
            is_excused = any(since <= at + HOUR <= until for since, until in self.suspensions)
            good = self._good_after(at + HOUR, at - EARLY, wanted)
            if not (is_met or is_excused or any(client is None for _, client in good)):
                yield "missing"

    def _is_met(self, at, wanted, now):
        for run in self._runs():
            works = [(run.work(each), each) for each in run.said]
            hung = (
                [run.type] if run.is_overdue(now) and not run.said and _fits(run.began, at) else []
            )
            types = [
                kind
                for (kind, client), said in works
                if client is None
                and _fits_either(run, self._first(run, said).at, at, now)
                and (run.is_bad or self._main(run, said).ran_at >= at - CYCLE)
            ]
            if any(wanted in (None, kind or self.first_type) for kind in (*hung, *types)):
                return True
        return False

    def _good_after(self, at, ran_at, wanted, bad_run=None):
        """Each later good run of that type, with its client."""
        for run in (each for each in self._runs() if each is not bad_run):
            if bad_run and bad_run.starts and run.starts and run.began < bad_run.began:
                continue
            for said in run.said:
                kind, client = run.work(said)
                bad = (run.work(each)[1] for each in run.said if each.status != "complete")
                if (
                    not any(None in (client, other) or client == other for other in bad)
                    and wanted in (None, kind or self.first_type)
                    and self._first(run, said).at > at
                    and self._main(run, said).ran_at >= ran_at.replace(second=0, microsecond=0)
                ):
                    yield run, client

    @staticmethod
    def _first(run, said):
        """The first that says the worst of that work."""
        same = (each for each in run.said if run.work(each) == run.work(said))
        return min(same, key=lambda each: ["failed", "partial", "complete"].index(each.status))

    @staticmethod
    def _main(run, said):
        return min((e for e in run.said if run.work(e) == run.work(said)), key=lambda e: e.by)


def _fits(instant, slot):
    return slot - EARLY <= instant <= slot + HOUR


def _fits_either(run, ended, slot, now):
    """A run that was overdue is for no slot but the one in which it began."""
    return _fits(run.began, slot) or (_fits(ended, slot) and not run.is_overdue(now))


def _next_window(instant):
    """When the window of the first slot opens that a run at this time cannot be for."""
    slot = (instant + EARLY).replace(minute=0, second=0, microsecond=0) + HOUR
    while slot.hour not in SLOT_HOURS:
        slot += HOUR
    return slot - EARLY
