"""Holds each agent to its budget, and tells of a runaway."""

from collections.abc import Sequence
from contextlib import suppress

from notion_fleet.base.store.table import Conflict
from notion_fleet.base.text import counted, fingerprint
from notion_fleet.fleet.model import Agent
from notion_fleet.monitor.channels.rules.alert import News
from notion_fleet.monitor.costs.records import MeterVersion, SpendingWatch
from notion_fleet.monitor.costs.rules.budget import BudgetState, level_of
from notion_fleet.monitor.costs.rules.runaway import ONE_EVENT_WITHIN, Sign, signs
from notion_fleet.monitor.costs.rules.spending import Spend, month_bounds, total_dollars
from notion_fleet.monitor.costs.settings import CreditSettings
from notion_fleet.monitor.costs.spending import has_costs, read_spends
from notion_fleet.monitor.runs.pausing import pause, resume
from notion_fleet.monitor.runs.rules.health import Health
from notion_fleet.monitor.runs.rules.summary import Pause
from notion_fleet.monitor.steps import HealthCheck, Phase, Step

_BUDGET = "budget"  # who paused it


def run(check: HealthCheck) -> None:
    """An agent's runs are read only when something about it has changed."""
    invocation, has_changed = check.invocation, False
    healths = [each for each in check.seen.healths if not each.fault and _is_watched(each)]
    keys = [kind.at(each.agent.id) for each in healths for kind in (SpendingWatch, MeterVersion)]
    if not keys:
        return
    found = invocation.store.get_many(keys)
    for health in healths:
        agent, latest = health.agent, health.summary.latest
        watch = found[SpendingWatch.at(agent.id)] or SpendingWatch(agent_id=agent.id)
        meter = found[MeterVersion.at(agent.id)]
        judged = fingerprint(
            latest and latest.id,
            meter and meter.revision,
            f"{invocation.today:%Y-%m} {agent!r} {invocation.fleet.settings(CreditSettings)!r}",
            repr(health.summary.pause),
            health.summary.pause_at(invocation.now) is None,
        )
        if judged != watch.judged:
            watch.judged = judged
            with suppress(Conflict):  # nothing was written, so the next check judges it again
                has_changed |= _judge(check, health, watch)
    if has_changed:
        check.refresh_overview()


def _is_watched(health: Health) -> bool:
    paused = health.summary.pause
    return has_costs(health.agent, health.summary) or (paused is not None and paused.by == _BUDGET)


def _judge(check: HealthCheck, health: Health, watch: SpendingWatch) -> bool:
    """Says whether it paused or resumed the agent."""
    invocation, agent, now = check.invocation, health.agent, check.invocation.now
    start, end = month_bounds(invocation.today, invocation.fleet)
    spends = read_spends(invocation, agent, min(start, now - ONE_EVENT_WITHIN), end, measured=True)
    of_month = [each for each in spends if each.at >= start]
    news = _runaway_news(agent, watch, signs(invocation.fleet, agent, spends, now))

    month, paused = invocation.today.replace(day=1), health.summary.pause_at(now)
    was = watch.budget if watch.budget and watch.budget.month == month else BudgetState(month=month)
    warn_at = invocation.fleet.settings(CreditSettings).warn_at_percent
    level = level_of(total_dollars(of_month), agent.monthly_budget_dollars, warn_at)
    must_pause = level == "over" and agent.pause_over_budget
    was_resumed = health.summary.pause is not None and health.summary.pause.was_resumed
    is_waived = must_pause and (was.is_waived or (was.has_paused and was_resumed))
    pauses = must_pause and not (is_waived or paused)
    has_paused = must_pause and (was.has_paused or pauses)
    watch.budget = was.but(level=level, has_paused=has_paused, is_waived=is_waived)
    if was.is_below(level) or pauses:
        news.append(_budget_news(agent, of_month, is_paused=pauses))
    # A linked agent's price may be still to come, and hidden credits have an alert of their own.
    is_uncounted = not agent.notion_agent_id and any(s.cost.dollars is None for s in of_month)
    if agent.monthly_budget_dollars and is_uncounted and not was.has_told_unpriced:
        watch.budget = watch.budget.but(has_told_unpriced=True)
        news.append(_unpriced_news(agent))

    records = [watch, *([check.alert(*news, is_urgent=pauses)] if news else [])]
    if pauses:
        asked = Pause(since=now, until=end, by=_BUDGET, reason="Over its monthly budget")
        pause(invocation, agent, asked, *records)
    elif paused and paused.by == _BUDGET and not must_pause:
        resume(invocation, agent, *records)
    else:
        invocation.store.commit(*records)
        return False
    return True


def _runaway_news(agent: Agent, watch: SpendingWatch, found: Sequence[Sign]) -> list[News]:
    news = []
    for sign in found:
        last = watch.last_seen.get(sign.kind)
        if last is None or sign.at - last >= ONE_EVENT_WITHIN:
            line = f"💸 {agent.name} — a {sign.kind}: {sign.detail}."
            news.append(News(headline=f"{agent.name} had a {sign.kind}", line=line))
        watch.last_seen[sign.kind] = max(sign.at, last or sign.at)
    return news


def _unpriced_news(agent: Agent) -> News:
    headline = f"{agent.name} has runs that its budget cannot count"
    fix = "Have it send usage.dollars or a known model, or set its credits_per_run."
    return News(headline=headline, line=f"💸 {headline}. {fix}")


def _budget_news(agent: Agent, spends: Sequence[Spend], *, is_paused: bool) -> News:
    spent, budget = total_dollars(spends), agent.monthly_budget_dollars
    assert budget
    headline = f"{agent.name} is at {int(round(100 * spent / budget, 6))}% of its budget"
    unpriced = sum(each.cost.dollars is None for each in spends)
    line = f"💸 {headline}: ${spent:,.2f} of ${budget:,.2f} this month"
    line += f", besides {counted(unpriced, 'unpriced run')}." if unpriced else "."
    if is_paused:
        line += " It is paused until the month ends, you raise the budget or you resume it."
    return News(headline=headline, line=line)


STEPS = [Step(Phase.JUDGE, "costs", run)]
