"""A run that says that it went well, and is doubted. Each topic of doubt is one problem."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import datetime
from typing import NamedTuple

from notion_fleet.base.text import counted, fold, quoted
from notion_fleet.base.times import minute_of
from notion_fleet.fleet.metrics import Expectation, shown
from notion_fleet.fleet.model import Agent
from notion_fleet.monitor.runs.rules.metrics import COST, ROWS_CHANGED
from notion_fleet.monitor.runs.rules.problems import Incident, bounded, is_of_type
from notion_fleet.monitor.runs.rules.runs import Run
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary

CUT_OFF = "[The output was cut off here.]"
_TASKS = "created tasks"


class Doubt(NamedTuple):
    seen: str  # An example is "0 emails".
    wanted: str  # An example is "usually 9 to 15".
    since: datetime | None = None  # It is set if earlier runs showed the same.
    runs: int = 1
    is_tentative: bool = False


def open_doubts(agent: Agent, summary: AgentRunSummary, run: Run) -> dict[str, Incident]:
    """Gives the open doubts about the work that this run did, by topic."""
    return {
        each.topic or "": each
        for each in summary.open_incidents
        if each.kind == "suspect" and is_of_type(run.work.digest_type, each.digest_type, agent)
    }


def is_old_news(run: Run, doubt: Incident) -> bool:
    """A run from before the doubted one says nothing of how the agent works now."""
    began_first = bool(run.started_at and doubt.started_at and run.started_at < doubt.started_at)
    return not doubt.is_of(run.id) and (began_first or run.ran_at < minute_of(doubt.ran_at))


def with_doubts(
    agent: Agent,
    summary: AgentRunSummary,
    run: Run,
    doubts: Mapping[str, Doubt | None],
    *,
    is_learned: bool = False,
) -> AgentRunSummary:
    """A doubt opens or prolongs its topic's problem, and None closes it."""
    incidents, before = list(summary.incidents), open_doubts(agent, summary, run)
    for topic, doubt in doubts.items():
        if was := before.get(topic):
            incidents.remove(was)
        if doubt:
            incident = Incident(
                kind="suspect",
                digest_type=was.digest_type if was else run.work.digest_type,
                at=run.arrived_at,
                known_at=run.arrived_at,
                ran_at=run.ran_at,
                started_at=run.started_at,
                run=run.key,
                times=was.times + (not was.is_of(run.id)) if was else doubt.runs,
                first_at=was.since if was else doubt.since,
                topic=topic,
                cause=doubt.seen,
                wanted=doubt.wanted,
                is_learned=is_learned,
                is_tentative=doubt.is_tentative,
            )
            incidents.append(incident)
        elif was and not (was.is_of(run.id) and was.times == 1):  # That one was never true.
            incidents.append(was.but(closed_by=run.id))
    is_same = tuple(incidents) == summary.incidents
    return summary if is_same else summary.but(incidents=bounded(incidents))


def with_expectations(
    agent: Agent, summary: AgentRunSummary, run: Run, metrics: Mapping[str, float]
) -> AgentRunSummary:
    """Holds a good run to what fleet.toml expects, and to the tasks that it says it made."""
    before = open_doubts(agent, summary, run).items()
    stale = {
        topic
        for topic, e in before
        if not (e.is_learned or is_old_news(run, e)) and (e.at <= run.arrived_at or e.is_of(run.id))
    }
    doubts: dict[str, Doubt | None] = dict.fromkeys(stale)
    for topic, doubt in _doubts(agent, run, metrics):
        if doubt:
            doubts[topic] = doubt
        else:
            doubts.pop(topic, None)
    latest = summary.latest
    is_overtaken = latest and latest.arrived_at > run.arrived_at
    if latest and is_overtaken and latest.work.digest_type == run.work.digest_type:
        # A later run has been judged already, but evidence is judged in its own order.
        doubts = {topic: doubts[topic] for topic in doubts if run.evidence and _is_evident(topic)}
    return with_doubts(agent, summary, run, doubts)


def _is_evident(topic: str) -> bool:
    return topic == _TASKS or topic.startswith(ROWS_CHANGED)


def _doubts(
    agent: Agent, run: Run, metrics: Mapping[str, float]
) -> Iterator[tuple[str, Doubt | None]]:
    """Gives None for a topic of which the run cannot tell yet, and nothing for one that is well."""
    awaited = run.awaited
    for text in agent.expect:
        expectation = Expectation.read(text)
        name, value = expectation.metric, metrics.get(expectation.metric)
        is_to_come = {ROWS_CHANGED: agent.writes_to, COST: agent.notion_agent_id}.get(name)
        topic = f"{name} {expectation.sign} {expectation.number:g}"
        if value is None and ("ping" in awaited or is_to_come):
            yield topic, None
        elif value is None or not expectation.holds(value):
            seen = f"no {name} was reported" if value is None else f"{name} was {shown(value)}"
            is_tentative = value is None or "trace" in awaited
            yield topic, Doubt(seen, f"expected {text}", is_tentative=is_tentative)
    if agent.failure_words:
        said = " ".join(r.output or r.summary or "" for r in run.reports)
        found = [*words_in(said, agent.failure_words)]
        found += [word for each in run.reports for word in each.words_found]
        if found:
            yield "failure words", Doubt(f"it said {quoted(found[0])}", "that is a failure word")
        elif CUT_OFF in said:
            yield "failure words", Doubt("its output was cut off", "the rest could not be searched")
    missing = run.evidence.missing_tasks if run.evidence else None
    if missing:
        seen = f"{counted(missing, 'task')} that it says it created cannot be found"
        yield _TASKS, Doubt(seen, "its other links could be read")
    elif missing is None and run.task_ids:
        yield _TASKS, None


def failure_words_in(agent: Agent, text: str) -> tuple[str, ...]:
    """Searches a whole text, of which a report keeps only a part."""
    return words_in(text, agent.failure_words)[:1]


def words_in(text: str, words: Collection[str]) -> tuple[str, ...]:
    folded = fold(text) if words else ""
    return tuple(word for word in words if fold(word) in folded)


def doubting_again(incidents: Iterable[Incident], run_id: str) -> tuple[Incident, ...]:
    """Reopens the broken expectations that a run had closed, since that run is withdrawn."""
    return tuple(
        each.but(closed_by=None) if each.closed_by == run_id and not each.is_learned else each
        for each in incidents
    )
