"""Gathers the evidence of each new good run, and holds the run to what is usual."""

from dataclasses import dataclass, field
from functools import partial
from itertools import islice, takewhile

from notion_fleet.fleet.model import Agent
from notion_fleet.monitor.channels.rules.alert import News
from notion_fleet.monitor.metrics.evidence import Inspector
from notion_fleet.monitor.metrics.records import StoredBaselines
from notion_fleet.monitor.metrics.rules.baseline import Baseline
from notion_fleet.monitor.runs.records import StoredRun
from notion_fleet.monitor.runs.rules.future_times import CLOCK_SLACK
from notion_fleet.monitor.runs.rules.observing import measured_metrics
from notion_fleet.monitor.runs.rules.rates import Rates
from notion_fleet.monitor.runs.rules.runs import Evidence, Run
from notion_fleet.monitor.runs.rules.suspicion import Doubt, is_old_news, open_doubts, with_doubts
from notion_fleet.monitor.runs.run_log import RunLog
from notion_fleet.monitor.steps import HealthCheck, Phase, Step

_SECONDS = 30
_RUNS_IN_A_CHECK = 300  # This is for one agent. The next check has the rest.
_EVIDENCE_AT_ONCE = 25  # Each rewrites its run, and a transaction takes 100 items.


def run(check: HealthCheck) -> None:
    waiting = [h for h in check.seen.healths if h.summary.unlearned_since and not h.fault]
    # The longest wait comes first, so that busy agents cannot take every check's calls.
    waiting.sort(key=lambda health: health.summary.unlearned_since or check.invocation.now)
    inspector = Inspector(check.invocation.with_notion_for(_SECONDS))
    for agent in (health.agent for health in waiting):
        judging = _Judging(check, inspector, agent)
        attempt = partial(check.invocation.store.until_committed, judging.commit)
        check.guarded(f"the metrics of {agent.name}", attempt)
    if waiting:
        check.refresh_overview()


@dataclass
class _Judging:
    check: HealthCheck
    inspector: Inspector
    agent: Agent
    # This is kept by run id, so that a commit that is tried again asks Notion nothing twice.
    _evidence: dict[str, Evidence | None] = field(default_factory=dict)

    def commit(self) -> None:
        invocation, agent = self.inspector.invocation, self.agent
        stored = invocation.store.get(StoredBaselines.at(agent.id))
        stored, log = stored or StoredBaselines(agent_id=agent.id), RunLog.read(invocation, agent)
        if (since := log.summary.unlearned_since) is None:
            return
        history = (each.run for each in invocation.store.query(StoredRun.of(agent.id, since)))
        # A run that a wrong clock dated ahead would otherwise come after every new one.
        runs = takewhile(lambda run: run.key.at <= invocation.now + CLOCK_SLACK, history)
        rest = None
        for number, run in enumerate(islice(runs, _RUNS_IN_A_CHECK + 1)):
            if number == _RUNS_IN_A_CHECK or not self._judge(log, stored, run):
                rest = run.key.at
                break
        learned = max((each.runs_learned for each in stored.by_digest_type.values()), default=0)
        log.summary = log.summary.but(unlearned_since=rest, runs_learned=learned)
        log.commit(stored, *(self.check.alert(news) for news in self._news(stored)))

    def _news(self, stored: StoredBaselines) -> list[News]:
        """Tells once that `writes_to` cannot be read, or the operator would rely on it."""
        agent, was_told = self.agent, stored.has_told_unreadable
        if agent.id not in self.inspector.refusals:
            return []
        refusal = self.inspector.refusals[agent.id]
        stored.has_told_unreadable = refusal is not None
        if refusal is None or was_told:
            return []
        headline = f"{agent.name}'s work cannot be checked"
        line = f"❔ {headline}, since a database of its writes_to cannot be read. {refusal}"
        return [News(headline=headline, line=line, agent_id=agent.id)]

    def _judge(self, log: RunLog, stored: StoredBaselines, run: Run) -> bool:
        """Gives False if the run has to wait for its evidence."""
        if run.outcome != "success" or not run.is_scheduled_work:
            return True
        if self.inspector.is_wanted(self.agent, run):
            if run.id not in self._evidence and len(self._evidence) < _EVIDENCE_AT_ONCE:
                can_read = stored.links_can_be_read
                self._evidence[run.id] = self.inspector.evidence(
                    self.agent, run, can_read_links=can_read
                )
            if (evidence := self._evidence.get(run.id)) is None:
                return False
            stored.links_can_be_read |= evidence.missing_tasks is not None
            whole = log.whole(run)
            run = log.replace(whole, whole.but(evidence=evidence))
        is_past = stored.last_run and run.key < stored.last_run <= (log.invocation.now, "")
        # A paused agent may still report, but it has been told to do nothing.
        if not (is_past or log.tracker.is_suspended(log.summary, run.began_at)):
            _learn(log, stored, run)
        return True


def _learn(log: RunLog, stored: StoredBaselines, run: Run) -> None:
    agent, fleet = log.agent, log.invocation.fleet
    kind = agent.digest_type(run.work.digest_type or "") or agent.digest_types[0]
    doubted = {t: e for t, e in open_doubts(agent, log.summary, run).items() if e.is_learned}
    if any(is_old_news(run, each) for each in doubted.values()):
        return
    if len(agent.digest_types) == len(stored.by_digest_type) == 1:  # It may have been renamed.
        stored.by_digest_type = {kind: stored.by_digest_type.popitem()[1]}
    current = stored.by_digest_type.get(kind) or Baseline()
    before = current.accepting(doubted)
    if stored.last_run == run.key and stored.before_last_run and before == current:
        before = stored.before_last_run
    at, metrics = run.arrived_at.astimezone(fleet.tz), measured_metrics(Rates.of(fleet, agent), run)
    after = before.with_run(at, metrics, agent.ignore_metrics)
    kept = {name: each for name, each in stored.by_digest_type.items() if agent.digest_type(name)}
    stored.by_digest_type = kept | {kind: after}
    stored.last_run, stored.before_last_run = run.key, before
    doubts: dict[str, Doubt | None] = dict.fromkeys(current.suspect - after.suspect)
    is_personal = fleet.is_personal_text(agent.id, run.arrived_at, run.written_in)
    doubts |= after.doubts(at, is_personal=is_personal)
    log.summary = with_doubts(agent, log.summary, run, doubts, is_learned=True)


STEPS = [Step(Phase.JUDGE, "metrics", run)]
