"""What to tell the operator: what has changed, and daily what is still wrong."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from notion_fleet.base.links import untitled
from notion_fleet.base.text import counted
from notion_fleet.base.times import minute_of
from notion_fleet.fleet.model import Fleet
from notion_fleet.monitor.channels.rules.alert import Alert, News
from notion_fleet.monitor.runs.rules.health import Health, describe, describe_closed, what_is_wrong
from notion_fleet.monitor.runs.rules.problems import Incident, grouped
from notion_fleet.monitor.runs.rules.runs import Run
from notion_fleet.notion.layouts import LAYOUTS, DatabaseName

_NOTION, _DELIVERIES, _FAULT, _PROBLEMS = "notion#", "deliveries#", "fault#", "problems#"
_EARLIER_RELEASE = "agent#"  # its subject for an agent, whose value was the state
_UNMENDED = "open"
_TYPED_PAGE_LAG = timedelta(minutes=2)
_TOLD_AT = "told-at#"  # before another subject
_REPEATED_AFTER = timedelta(days=1)


@dataclass(frozen=True)
class Observation:
    now: datetime
    healths: Sequence[Health]
    notion_errors: Mapping[DatabaseName, str] = field(default_factory=dict)
    stuck: Mapping[DatabaseName, Sequence[str]] = field(default_factory=dict)  # their causes
    faults: Mapping[str, str] = field(default_factory=dict)  # of our own, by subject
    unread: Sequence[str] = ()  # the agents that may have a digest that we could not read
    runs: Mapping[str, Run] = field(default_factory=dict)  # of `incidents_to_tell`, by id
    dashboard_url: str | None = None


@dataclass
class _Changes:
    alerted: dict[str, str] = field(default_factory=dict)
    broke: list[News] = field(default_factory=list)
    passed: list[News] = field(default_factory=list)
    mended: list[News] = field(default_factory=list)
    repeated: list[News] = field(default_factory=list)


def incidents_to_tell(health: Health, alerted: Mapping[str, str]) -> list[Incident]:
    """Those whose runs an alert may quote and link to."""
    told = alerted.get(f"{_PROBLEMS}{health.agent.id}", "").split()
    unheard = (e for e in health.summary.incidents if e.id not in told and not e.is_history)
    return [e for e in (*(problem.last for problem in health.problems), *unheard) if e.run_id]


def compare(
    fleet: Fleet, alerted: Mapping[str, str], seen: Observation
) -> tuple[dict[str, str], Alert | None]:
    """`alerted` is what the operator has been told, by subject. Gives the new one."""
    changes = _Changes()
    for subject, news in _own_conditions(seen):
        changes.alerted[subject] = _UNMENDED
        changes.broke += [] if subject in alerted else [news]
        if _is_due_again(subject, alerted, seen.now, changes):
            changes.repeated.append(news.but(line=news.line.replace("❌", "🔁 Still:", 1)))
    position = {agent.id: n for n, agent in enumerate(fleet.upstream_first)}
    for health in sorted(seen.healths, key=lambda health: position[health.agent.id]):
        _compare_agent(fleet, alerted, seen, health, changes)
        _repeat(fleet, alerted, seen, health, changes)
    ended = (_name_of(subject, seen) for subject in alerted if subject not in changes.alerted)
    changes.mended[:0] = map(_recovery, filter(None, ended))

    in_order = changes.broke + changes.passed + changes.repeated + changes.mended
    if not in_order:
        return changes.alerted, None
    footer = f"Times are {fleet.zone}." + (" The dashboard:" if seen.dashboard_url else "")
    alert = Alert.of(list(dict.fromkeys(in_order)))
    return changes.alerted, alert.followed_by(footer, seen.dashboard_url)


def without_fault(alerted: Mapping[str, str], subject: str) -> dict[str, str]:
    """For one that has gone unmended, so that no recovery is told."""
    return {each: told for each, told in alerted.items() if each != f"{_FAULT}{subject}"}


def _is_due_again(
    subject: str, alerted: Mapping[str, str], now: datetime, changes: _Changes
) -> bool:
    """For a subject that is open and told. Notes when it last was."""
    key, minute = f"{_TOLD_AT}{subject}", minute_of(now)
    told_at = datetime.fromisoformat(alerted[key]) if key in alerted else minute
    is_due = minute - told_at >= _REPEATED_AFTER
    changes.alerted[key] = (minute if is_due else told_at).isoformat()
    return is_due


def _own_conditions(seen: Observation) -> Iterator[tuple[str, News]]:
    # Each database is a subject, so that a second one is news. They share one line.
    titles = " and ".join(LAYOUTS[name].title for name in seen.notion_errors)
    causes = " ".join(dict.fromkeys(seen.notion_errors.values()))
    outage = News(
        headline="Notion cannot be read",
        line=f"❌ Notion cannot be read ({titles}). {causes} "
        "No agent that writes there is reported silent until it can.",
    )
    yield from ((f"{_NOTION}{name}", outage) for name in seen.notion_errors)
    for name, its in seen.stuck.items():
        what = f"{counted(len(its), 'delivery', 'deliveries')} to {LAYOUTS[name].title} stuck"
        line = f"❌ {what}. {its[0]} Nothing is lost, and the dashboard can retry it."
        yield f"{_DELIVERIES}{name}", News(headline=what, line=line)
    for subject, fault in seen.faults.items():
        yield f"{_FAULT}{subject}", News(headline=f"{subject} has a fault", line=f"❌ {fault}")


def _compare_agent(
    fleet: Fleet, alerted: Mapping[str, str], seen: Observation, health: Health, changes: _Changes
) -> None:
    """What was told is kept as the ids of its open problems and of its recent incidents."""
    agent, subject = health.agent, f"{_PROBLEMS}{health.agent.id}"
    told = set(alerted.get(subject, "").split())
    if state := alerted.get(f"{_EARLIER_RELEASE}{agent.id}"):
        told = {_UNMENDED, *(problem.id for problem in health.problems if problem.kind == state)}
        # It told of the later of two problems only, having told of the earlier in its time.
        latest = max((p.since for p in health.problems if p.kind == state), default=None)
        told |= {p.id for p in health.problems if latest and p.since <= latest}
    is_watched = health.state != "suspended" or health.forced_pause
    if health.fault or not is_watched:  # which is no recovery
        changes.alerted |= {subject: " ".join(sorted(told))} if told else {}
        return

    def is_news(incident: Incident) -> bool:
        return not incident.is_history and _is_certain(incident, health, seen)

    now_told: set[str] = set()
    blocked = f" Blocked by {', '.join(health.blocked_by)}." if health.blocked_by else ""
    for problem in health.problems:
        if problem.id not in told and not any(map(is_news, problem.incidents)):
            continue
        now_told |= {_UNMENDED, problem.id, *(incident.id for incident in problem.incidents)}
        if problem.id not in told:
            state, how = problem.kind.replace("_", " "), describe(problem, agent, fleet, seen.now)
            line = f"❌ {agent.name} — {state}: {how}.{blocked}"
            changes.broke.append(_news(f"{agent.name} {state}", line, problem.last, fleet, seen))

    # What began and ended between two checks, unless it only prolonged a problem that was told.
    closed = [each for each in health.summary.incidents if each.closed_by]
    closers = {each.closed_by for each in closed if each.id in told or each.problem_id in told}
    groups = {each.group for each in closed if each.closed_by in closers and each.id in told}
    unheard = [
        each
        for each in closed
        if each.id not in told and each.problem_id not in told
        if not (each.closed_by in closers and each.group in groups)
    ]
    now_told |= {each.id for each in closed if each not in unheard or is_news(each)}
    for problem in grouped(filter(is_news, unheard)):
        state, how = (
            problem.kind.replace("_", " "),
            describe_closed(problem, agent, fleet, seen.now),
        )
        line = f"⚠️ {agent.name} — {state}: {how}."
        changes.passed.append(_news(f"{agent.name} {how}", line, problem.last, fleet, seen))

    if _UNMENDED in told and health.has_problem:
        now_told.add(_UNMENDED)
    elif _UNMENDED in told:
        changes.mended.append(_recovery(agent.name))
    changes.alerted |= {subject: " ".join(sorted(now_told))} if now_told else {}


def _repeat(
    fleet: Fleet, alerted: Mapping[str, str], seen: Observation, health: Health, changes: _Changes
) -> None:
    name, subject = health.agent.name, f"{_PROBLEMS}{health.agent.id}"
    # Whatever forced a pause has told of it.
    is_told = health.forced_pause or _UNMENDED in changes.alerted.get(subject, "")
    if health.fault or not health.has_problem or not is_told:
        return
    if health.is_acknowledged:  # the day runs on, so that it is due when that ends
        key = f"{_TOLD_AT}{subject}"
        changes.alerted[key] = alerted.get(key, minute_of(seen.now).isoformat())
    elif _is_due_again(subject, alerted, seen.now, changes):
        last = None if health.forced_pause else health.problems[-1]
        state = last.kind.replace("_", " ") if last else "paused"
        headline = f"{name} still {state}"
        line = f"🔁 {name} — still {state}: {what_is_wrong(health, fleet, seen.now)}."
        changes.repeated.append(_news(headline, line, last.last if last else None, fleet, seen))


def _news(
    headline: str, line: str, incident: Incident | None, fleet: Fleet, seen: Observation
) -> News:
    """With its run's reason and page, as far as they may leave Notion."""
    run = seen.runs.get(incident.run_id or "") if incident else None
    if run is None:
        return News(headline=headline, line=line)
    url = run.page.url if run.page else None
    if fleet.is_personal_text(run.agent_id, run.arrived_at, run.written_in):
        return News(headline=headline, line=line, url=url and untitled(url))
    return News(headline=headline, line=line, quotes=(run.reason,) if run.reason else (), url=url)


def _is_certain(incident: Incident, health: Health, seen: Observation) -> bool:
    """Its digest may be in Notion where we cannot see it yet, or still be being written."""
    latest = health.summary.latest
    writes_in_notion = latest is not None and latest.origin != "worker"
    may_lag = writes_in_notion and seen.now < incident.known_at + _TYPED_PAGE_LAG
    if incident.is_silence:
        return health.agent.id not in seen.unread and not may_lag
    return not (may_lag and latest and latest.id == incident.run_id and latest.status is None)


def _name_of(subject: str, seen: Observation) -> str | None:
    names = {
        **{
            f"{_NOTION}{name}": f"Access to {each.title}" if seen.notion_errors else "Notion"
            for name, each in LAYOUTS.items()
        },
        **{f"{_DELIVERIES}{name}": f"Delivery to {each.title}" for name, each in LAYOUTS.items()},
    }
    return subject.removeprefix(_FAULT) if subject.startswith(_FAULT) else names.get(subject)


def _recovery(name: str) -> News:
    return News(headline=f"{name} has recovered", line=f"✅ {name} has recovered.")
