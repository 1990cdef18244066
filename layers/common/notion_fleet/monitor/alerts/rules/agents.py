"""What to tell the operator of one agent: what has changed, and daily what is still wrong."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from pydantic import Field

from notion_fleet.base.times import minute_of, show_short
from notion_fleet.base.value import Value
from notion_fleet.fleet.model import Fleet
from notion_fleet.monitor.alerts.rules.flapping import Recurrence
from notion_fleet.monitor.runs.rules.changes import has_enough_bad_runs, is_bad_run
from notion_fleet.monitor.runs.rules.gaps import gap_behind
from notion_fleet.monitor.runs.rules.health import Health, describe, describe_closed, what_is_wrong
from notion_fleet.monitor.runs.rules.problems import Incident, Problem, grouped

# An alert lists its news in this order.
Change = Literal["unwatched", "broke", "passed", "still", "recovered"]

REPEATED_AFTER = timedelta(days=1)
_PAGE_LAG = timedelta(minutes=2)


class Told(Value):
    """The news of an agent that the operator has been told."""

    ids: frozenset[str] = frozenset()  # These are of its open problems and recent incidents.
    is_down: bool = False  # If so, a recovery is owed.
    told_at: datetime | None = None  # The daily reminder counts from here.
    unconfirmed: frozenset[str] = frozenset()  # Our own downtime may explain these problems.
    recurrences: dict[str, Recurrence] = Field(default_factory=dict)  # These are by `_group`.


@dataclass(frozen=True)
class Item:
    """One line of an alert, before it has its run's words and link."""

    change: Change
    headline: str
    line: str
    incident: Incident | None = None


@dataclass(frozen=True)
class AgentAlerts:
    fleet: Fleet
    health: Health
    now: datetime
    may_be_hidden: bool = False  # It may have a page in Notion that we have not read.
    is_at_once: bool = False  # The rest of a run's reports may be only seconds away.

    def since(self, told: Told) -> tuple[Told, list[Item]]:
        """Gives what the operator will then have been told, and what is news."""
        health = self.health
        if health.fault or (health.state == "suspended" and not health.forced_pause):
            return told.but(told_at=None), []
        shown, unheard = self._shown(told), self._unheard(told)
        unconfirmed = {p.id for p in shown if self._is_in_gap(p.last)}
        opened = [
            p for p in shown if p.id not in told.ids or p.id in told.unconfirmed - unconfirmed
        ]
        unconfirmed &= told.unconfirmed | {p.id for p in opened}
        recurrences, items = self._changes(told, opened, self._passed_problems(unheard))

        waiting = {each.id for each in unheard if not (self._is_news(each) or each.is_history)}
        ids = {each.id for each in health.summary.incidents if each.closed_by} - waiting
        ids |= {id_ for p in shown for each in p.incidents for id_ in (each.id, each.problem_id)}
        is_flapping = _is_flapping(recurrences)
        is_down = bool(shown) or is_flapping or (told.is_down and health.has_problem)
        if told.is_down and not is_down:
            items.append(self._recovered(has_settled=_is_flapping(told.recurrences)))
        told_at = None
        if is_down or health.forced_pause:  # Whatever forced a pause has told of it.
            told_at = min(told.told_at or self.now, minute_of(self.now))
            if self.now - told_at >= REPEATED_AFTER and not health.is_acknowledged:
                told_at = minute_of(self.now)
                items.append(self._still())
        after = Told(
            ids=frozenset(ids),
            is_down=is_down,
            told_at=told_at,
            unconfirmed=frozenset(unconfirmed),
            recurrences=recurrences,
        )
        return after, items

    def _shown(self, told: Told) -> list[Problem]:
        """Gives the open problems that the operator knows of, or must now hear of."""
        problems = self.health.problems
        news = self._worth_telling([each for p in problems for each in p.incidents])
        return [p for p in problems if p.id in told.ids or any(e in news for e in p.incidents)]

    def _unheard(self, told: Told) -> list[Incident]:
        """Gives what began and ended since the last look, unless it prolonged a known problem."""
        closed = [each for each in self.health.summary.incidents if each.closed_by]
        known = {(e.group, e.closed_by) for e in closed if told.ids & {e.id, e.problem_id}}
        return [each for each in closed if (each.group, each.closed_by) not in known]

    def _passed_problems(self, unheard: Iterable[Incident]) -> list[Problem]:
        """The notice of a gap says all that there is to say of an agent that has run since."""
        by_closing_run = defaultdict(list)
        for incident in unheard:
            if not self._is_in_gap(incident):
                by_closing_run[incident.closed_by].append(incident)
        return grouped(e for streak in by_closing_run.values() for e in self._worth_telling(streak))

    def _worth_telling(self, streak: Sequence[Incident]) -> list[Incident]:
        news = list(filter(self._is_news, streak))
        is_long_enough = has_enough_bad_runs(news, self.health.agent)
        return [each for each in news if is_long_enough or not is_bad_run(each)]

    def _is_news(self, incident: Incident) -> bool:
        """It waits while its digest may be where we cannot see it yet, or half written."""
        latest = self.health.summary.latest
        writes_pages = bool(latest and latest.main and latest.main.source == "page")
        may_lag = writes_pages and self.now < incident.known_at + _PAGE_LAG
        is_fresh = self.is_at_once or self.now < incident.known_at + _PAGE_LAG
        if incident.is_history or (incident.is_tentative and is_fresh):
            return False
        if incident.is_silence:
            return not (self.may_be_hidden or may_lag)
        return not (may_lag and latest and incident.is_of(latest.id) and latest.status is None)

    def _is_in_gap(self, incident: Incident) -> bool:
        return gap_behind(incident, self.health.gaps) is not None

    def _changes(
        self, told: Told, opened: Sequence[Problem], passed: Sequence[Problem]
    ) -> tuple[dict[str, Recurrence], list[Item]]:
        """Gives an item for each of these problems, but only one for as long as a problem flaps."""
        recurrences, items = dict(told.recurrences), []
        for problem in (*passed, *opened):
            was = after = recurrences.get(_group(problem.last), Recurrence())
            for at in _openings(problem):
                after = after.opened(at)
            recurrences[_group(problem.last)] = after
            if not after.is_flapping:
                items.append(self._passed(problem) if problem in passed else self._broke(problem))
            elif not was.is_flapping:
                items.append(self._flapping(problem))

        still_open = {_group(problem.last): problem for problem in self.health.problems}
        last_seen = {
            _group(p.last): p.last.known_at for p in grouped(self.health.summary.incidents)
        }
        for group, each in list(recurrences.items()):
            lasting, opened_at = still_open.get(group), each.opened_at[-1]
            if each.is_over(opened_at if lasting else last_seen.get(group, opened_at), self.now):
                del recurrences[group]
                if each.is_flapping and lasting:
                    items.append(self._broke(lasting, " It has stopped flapping, and stays down."))
        return recurrences, items

    def _broke(self, problem: Problem, remark: str = "") -> Item:
        agent, by = self.health.agent, self.health.blocked_by
        if gap := gap_behind(problem.last, self.health.gaps):
            when, why = show_short(problem.last.at, self.fleet.tz), gap.describe(self.fleet.tz)
            line = f"❔ {agent.name} — not heard from: its run of {when} is unconfirmed, as {why}."
            return Item("broke", f"{agent.name} not heard from", line, problem.last)
        how = describe(problem, self.health, self.fleet, self.now)
        line = f"❌ {agent.name} — {_state(problem)}: {how}.{remark}"
        line += f" Blocked by {', '.join(by)}." if by else ""
        return Item("broke", f"{agent.name} {_state(problem)}", line, problem.last)

    def _passed(self, problem: Problem) -> Item:
        agent = self.health.agent
        how = describe_closed(problem, agent, self.fleet, self.now)
        line = f"⚠️ {agent.name} — {_state(problem)}: {how}."
        return Item("passed", f"{agent.name} {how}", line, problem.last)

    def _flapping(self, problem: Problem) -> Item:
        agent = self.health.agent
        how = describe(problem, self.health, self.fleet, self.now)
        line = (
            f"⚠️ {agent.name} — flapping: {how}. It keeps going wrong and recovering, "
            "so the next alert about this comes when it has settled."
        )
        return Item("broke", f"{agent.name} is flapping", line, problem.last)

    def _recovered(self, has_settled: bool) -> Item:
        what = "settled and recovered" if has_settled else "recovered"
        said = f"{self.health.agent.name} has {what}"
        return Item("recovered", said, f"✅ {said}.")

    def _still(self) -> Item:
        health, name = self.health, self.health.agent.name
        if not health.has_problem:
            return Item("still", f"{name} still flapping", f"🔁 {name} — still flapping.")
        last = None if health.forced_pause else health.problems[-1]
        state = _state(last) if last else "paused"
        line = f"🔁 {name} — still {state}: {what_is_wrong(health, self.fleet, self.now)}."
        return Item("still", f"{name} still {state}", line, last.last if last else None)


def _state(problem: Problem) -> str:
    return problem.kind.replace("_", " ")


def _group(incident: Incident) -> str:
    return "/".join(incident.group)


def _is_flapping(recurrences: Mapping[str, Recurrence]) -> bool:
    return any(each.is_flapping for each in recurrences.values())


def _openings(problem: Problem) -> Iterable[datetime]:
    """Gives the times at which it opened. One that has passed may have opened several times."""
    return {each.closed_by: each.known_at for each in reversed(problem.incidents)}.values()
