"""The morning briefing's text. It names a personal agent's counts and links, never its words."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from itertools import groupby, islice

from notion_fleet.base.text import clip, counted, fingerprint, fold, one_line
from notion_fleet.base.times import day_of, show_short
from notion_fleet.fleet.metrics import shown
from notion_fleet.fleet.model import Fleet
from notion_fleet.monitor.runs.rules.health import Health, describe_closed, what_is_wrong
from notion_fleet.monitor.runs.rules.metrics import TASKS_CREATED, counts_of
from notion_fleet.monitor.runs.rules.problems import Problem
from notion_fleet.monitor.runs.rules.runs import Run
from notion_fleet.monitor.runs.rules.status import StatusValue
from notion_fleet.notion.content import Block, PageRef, Span, bullet, heading, linked, paragraph
from notion_fleet.reviews.rules.items import ReviewItem
from notion_fleet.reviews.rules.resurfacing import age_days, needs_manual_review, resurfaces

_SUSPECT, _BROKEN, _PARTIAL, _FLAGGED, _PENDING, _CLEAN, _NOT_DUE = range(7)
_MARKS = {_SUSPECT: "🔎", _BROKEN: "❌", _PARTIAL: "⚠️", _FLAGGED: "⚠️", _PENDING: "⏳", _CLEAN: "✅"}
_NAMED = 3  # This many of an agent's closed problems are named, and of its digests' links.
_FLAGS_LISTED = 20  # This is for one agent.
_REVIEWS_LISTED = 50  # This is for one agent, in one section.
_REVIEW_LENGTH = 500
_REMINDER_LENGTH = 80  # This is enough to recognise a flag that an earlier briefing gave whole.
# Flags and review items each, so that the page fits one item of the table.
_BYTES_FOR_QUOTES = 80_000
_SAID_KEPT = 100  # This is for one agent.
_AN_AGE = re.compile(r"\b\d[\d,.]* (?:hour|day|week)s?\b")

# The findings and problems of an agent that a briefing has told, with the day on which it did.
Said = Mapping[str, date]


@dataclass
class _Room:
    bytes_left: int = _BYTES_FOR_QUOTES

    def takes(self, text: str) -> bool:
        self.bytes_left -= len(text.encode()) + 200  # The 200 bytes are for its link.
        return self.bytes_left >= 0


@dataclass(frozen=True)
class AgentNews:
    health: Health
    runs: Sequence[Run]  # No briefing has covered these.
    pages: Mapping[str, PageRef]  # These are of the runs that need a look, by the run's id.
    closed: Sequence[Problem]  # These went wrong in the period, and are over.
    has_more_runs: bool = False
    said: Said = field(default_factory=dict)
    # This counts the escalations that have no handoff behind them, by the id of their run.
    not_handed_over: Mapping[str, int] = field(default_factory=dict)

    @property
    def is_all_said(self) -> bool:
        """Says whether something is wrong or flagged, and none of it is new."""
        problem_ids = self.health.problem_ids if self.health.has_problem else ()
        is_new = (
            self.closed
            or self.not_handed_over
            or self.health.fault
            or any(id_ not in self.said for id_ in problem_ids)
            or any(run.review_count or run.flagged_count > len(run.flagged) for run in self.runs)
            or any(not self.has_said(flag, run) for run in self.runs for flag in run.flagged)
        )
        return self.rank <= _FLAGGED and not is_new

    def has_said(self, flag: str, run: Run) -> bool:
        urgent = [flag for each in run.reports for flag in each.flagged[: each.urgent_count]]
        return _mark(flag) in self.said and flag not in urgent

    @property
    def rank(self) -> int:
        still_open = self.health.problems if self.health.has_problem else ()
        kinds = {problem.kind for problem in (*still_open, *self.closed)}
        if any(problem.kind == "suspect" for problem in still_open):
            return _SUSPECT  # Nothing else would show it, so it leads.
        if self.health.forced_pause:
            return _BROKEN
        if kinds or self.health.fault:
            return _PARTIAL if kinds and kinds <= {"partial", "suspect"} else _BROKEN
        if self.not_handed_over or any(r.flagged_count or r.review_count for r in self.runs):
            return _FLAGGED
        if self.runs:
            return _CLEAN
        return _PENDING if self.health.state in ("late", "running") else _NOT_DUE


@dataclass(frozen=True)
class Briefing:
    since: datetime
    now: datetime
    notices: Sequence[Block]
    agents: Sequence[AgentNews]
    reviews: Sequence[ReviewItem]
    review_urls: Mapping[str, str | None]  # These are by item id.
    is_partial: bool = False  # Something could not be read.

    @property
    def status(self) -> StatusValue:
        return "partial" if self.is_partial else "complete"


def said_after(briefing: Briefing, fleet: Fleet) -> dict[str, dict[str, date]]:
    """A finding that the agent's runs have stopped raising is forgotten, so its return is news."""
    today, room, after = day_of(briefing.now, fleet.tz), _Room(), {}
    for news in _in_order(briefing.agents):
        listed = map(_mark, _new_flags(news, fleet, room).values())
        raised = [_mark(flag) for run in news.runs for flag in run.flagged]
        is_whole = any(run.is_scheduled_work and not run.failure for run in news.runs)
        kept = [mark for mark in (raised if is_whole else news.said) if mark in news.said]
        marks = dict.fromkeys([*news.health.problem_ids, *listed, *kept])
        after[news.health.agent.id] = {
            m: news.said.get(m, today) for m in islice(marks, _SAID_KEPT)
        }
    return after


def _mark(flag: str) -> str:
    """The same finding a day later is a day older. Any other number makes it another finding."""
    return fingerprint(_AN_AGE.sub("", fold(flag)))[:10]


def _in_order(agents: Sequence[AgentNews]) -> list[AgentNews]:
    """Puts new trouble first, then what was told before, then the rest, each worst first."""
    return sorted(
        agents,
        key=lambda news: (news.rank != _SUSPECT, news.rank > _FLAGGED, news.is_all_said, news.rank),
    )


def briefing_blocks(briefing: Briefing, fleet: Fleet) -> Iterator[Block]:
    yield paragraph(f"Scope: every run since {show_short(briefing.since, fleet.tz)}")
    yield from briefing.notices

    yield heading("Agents")
    room = _Room()
    for news in _in_order(briefing.agents):
        if news.rank != _NOT_DUE:
            yield from _agent(news, fleet, briefing.now, room)
    idle: dict[str, list[str]] = {}
    for health in (news.health for news in briefing.agents if news.rank == _NOT_DUE):
        label = _stopped(health, fleet, briefing.now) or "not due"
        idle.setdefault(label, []).append(health.agent.name)
    for label, names in sorted(idle.items()):
        yield paragraph(f"{label[0].upper()}{label[1:]}: {', '.join(names)}")

    manual = [item for item in briefing.reviews if needs_manual_review(item, briefing.now, fleet)]
    raised = [
        item
        for item in briefing.reviews
        if not needs_manual_review(item, briefing.now, fleet)
        and (
            item.first.at > briefing.since or resurfaces(item, briefing.since, briefing.now, fleet)
        )
    ]
    room = _Room()
    for title, items in (("Needs Review", raised), ("Needs Manual Review", manual)):
        if items:
            yield heading(title)
            yield from _reviews(items, briefing, fleet, room)


def _agent(news: AgentNews, fleet: Fleet, now: datetime, room: _Room) -> Iterator[Block]:
    agent = news.health.agent
    with_page = [run for run in news.runs if run.id in news.pages]
    links = [
        part for run in with_page[-_NAMED:] for part in (" · ", _digest_link(news, run, fleet))
    ]
    if earlier := len(with_page[:-_NAMED]):
        links.append(f" · and {counted(earlier, 'earlier digest')}")
    is_resting = news.rank == _CLEAN and news.health.state == "suspended"
    mark = "⏸️" if is_resting else _MARKS[news.rank]
    yield paragraph(f"{mark} {agent.name} — {_facts(news, fleet, now)}", *links)
    blamed = [run.blamed for run in _work_runs(news, fleet) if run.blamed and run.blamed.reason]
    # A job's output is not for the other agents, which can read this page.
    if blamed and blamed[-1].source not in ("ping", "trace"):
        yield bullet(f"Reason: {blamed[-1].reason}")
    yield from _flags(news, fleet, room)


def _stopped(health: Health, fleet: Fleet, now: datetime) -> str | None:
    if health.state != "suspended":
        return None
    if (pause := health.summary.pause_at(now)) is None:
        return "suspended"
    return f"paused until {show_short(pause.until, fleet.tz)}" if pause.until else "paused"


def _work_runs(news: AgentNews, fleet: Fleet) -> list[Run]:
    agent_id = news.health.agent.id
    return [
        r for r in news.runs if not fleet.is_personal_text(agent_id, r.arrived_at, r.written_in)
    ]


def _new_flags(news: AgentNews, fleet: Fleet, room: _Room) -> dict[str, str]:
    """Gives each flag once, however many runs raised it. Of too many, it gives the newest."""
    runs = reversed(_work_runs(news, fleet))
    newest = {fold(f): f for run in runs for f in run.flagged if not news.has_said(f, run)}
    return {key: flag for key, flag in islice(newest.items(), _FLAGS_LISTED) if room.takes(flag)}


def _flags(news: AgentNews, fleet: Fleet, room: _Room) -> Iterator[Block]:
    runs = [run for run in _work_runs(news, fleet) if run.flagged_count]
    times = Counter(fold(flag) for run in runs for flag in run.flagged)
    listed = _new_flags(news, fleet, room)
    for key, flag in listed.items():
        yield bullet(flag, f" ({times[key]:,} times)" if times[key] > 1 else "")
    folded = {key for key in times if key not in listed and _mark(key) in news.said}
    if again := {_mark(flag): flag for run in runs for flag in run.flagged if fold(flag) in folded}:
        first = min(news.said[mark] for mark in again)
        named = "; ".join(clip(flag, _REMINDER_LENGTH) for flag in islice(again.values(), _NAMED))
        which = f": {named}{'; …' * (len(again) > _NAMED)}" if room.takes(named) else ""
        yield bullet(
            f"{counted(len(again), 'item')} as before, first told {first:%a %Y-%m-%d}{which}"
        )
    told = sum(times[key] for key in (*listed, *folded))
    if left_out := sum(run.flagged_count for run in runs) - told:
        last = next(run for run in reversed(runs) if run.flagged_count)
        where = " and those before it" if len(runs) > 1 else ""
        yield bullet(f"… and {left_out:,} more in ", _digest_link(news, last, fleet), where)


def _facts(news: AgentNews, fleet: Fleet, now: datetime) -> str:
    health, runs = news.health, news.runs
    if news.rank == _PENDING:
        due = health.next_due_at
        return f"due {show_short(due, fleet.tz)}" if health.state == "late" and due else "running"
    stopped = None if health.forced_pause else _stopped(health, fleet, now)
    facts = [stopped] if stopped else []
    if wrong := what_is_wrong(health, fleet, now):
        is_silent = health.state in ("missing", "timed_out", "suspect")
        facts.append(f"{health.state.replace('_', ' ')}: {wrong}" if is_silent else wrong)
        facts += ["acknowledged"] * health.is_acknowledged
    facts += [describe_closed(each, health.agent, fleet, now) for each in news.closed[-_NAMED:]]
    if earlier := len(news.closed[:-_NAMED]):
        facts.append(counted(earlier, "earlier problem"))
    if runs:
        facts.append(
            ", ".join(_counts(news, is_public=runs == _work_runs(news, fleet)))
            + ("; earlier runs left out" * news.has_more_runs)
        )
    last = runs[-1].main if runs and runs[-1] in _work_runs(news, fleet) else None
    if news.rank == _CLEAN and last and last.summary and last.source != "ping":
        facts[-1] += f": {last.summary}" if len(runs) == 1 else f". The last: {last.summary}"
    if health.blocked_by and news.rank <= _PARTIAL:
        facts.append(f"blocked by {', '.join(health.blocked_by)}")
    return "; ".join(facts)


def _counts(news: AgentNews, *, is_public: bool) -> Iterator[str]:
    runs = news.runs
    yield counted(len(runs), "run")
    counts = Counter[str]()
    for run in runs if is_public else ():
        counts.update({n: v for n, v in counts_of(run).items() if n != TASKS_CREATED})
    yield from (f"{shown(n)} {name.replace('_', ' ')}" for name, n in counts.most_common(_NAMED))
    if not counts and all(run.is_heartbeat for run in runs):
        yield "nothing to report"
    if tasks := sum(run.tasks_created for run in runs):
        yield f"{counted(tasks, 'task')} created"
    if flagged := sum(run.flagged_count for run in runs):
        yield counted(flagged, "flagged item")
    if to_review := sum(run.review_count for run in runs):
        yield f"{counted(to_review, 'item')} for review"
    stranded = sum(news.not_handed_over.values())
    if handed := sum(each.escalation_count for run in runs for each in run.reports) - stranded:
        yield counted(handed, "hand-off")
    if stranded:
        yield f"{counted(stranded, 'escalation')} that no handoff passed on"


def _digest_link(news: AgentNews, run: Run, fleet: Fleet) -> Span:
    label = f"{run.arrived_at.astimezone(fleet.tz):%a %H:%M} digest"
    return linked(label, news.pages[run.id].url if run.id in news.pages else None)


def _reviews(
    items: Sequence[ReviewItem], briefing: Briefing, fleet: Fleet, room: _Room
) -> Iterator[Block]:
    def link(item: ReviewItem) -> tuple[str | Span, ...]:
        url = briefing.review_urls.get(item.id)
        return (" · ", linked("source", url)) if url else ()

    def agent_id(item: ReviewItem) -> str:
        return item.first.agent_id

    with_news = {agent_id(item) for item in items if item.first.at > briefing.since}

    def place(item: ReviewItem) -> tuple[bool, str, bool]:
        return agent_id(item) not in with_news, agent_id(item), item.first.at <= briefing.since

    for author, group in groupby(sorted(items, key=place), agent_id):
        name, rest, listed = fleet.name_of(author), [], 0
        for item in group:
            text = clip(one_line(item.description), _REVIEW_LENGTH)
            is_personal = fleet.is_personal_text(author, item.first.at, item.first.written_in)
            if is_personal or listed == _REVIEWS_LISTED or not room.takes(text):
                rest.append(item)
                continue
            listed, day = listed + 1, age_days(item, briefing.now, fleet)
            age = f"day {day}" if day else "new"
            yield bullet(f"{name}: {text} ({age}, {item.id})", *link(item))
        if rest:
            sources = islice(dict.fromkeys(map(link, rest)), _NAMED)
            many = counted(len(rest), "more item" if listed else "item")
            yield bullet(f"{name}: {many}", *(part for each in sources for part in each))
