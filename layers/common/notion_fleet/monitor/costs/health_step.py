"""Holds each agent to its budget, and tells of a runaway."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta

from notion_fleet.base.store.table import Conflict
from notion_fleet.base.text import counted
from notion_fleet.fleet.model import Agent
from notion_fleet.monitor.channels.rules.alert import News
from notion_fleet.monitor.costs.records import SpendingWatch
from notion_fleet.monitor.costs.rules.budget import BudgetState, level_of
from notion_fleet.monitor.costs.rules.months import month_bounds, month_days
from notion_fleet.monitor.costs.rules.runaway import ONE_EVENT_WITHIN, Sign, bursts, costly_runs
from notion_fleet.monitor.runs.daily_totals import Days, read_days
from notion_fleet.monitor.runs.pausing import pause, resume
from notion_fleet.monitor.runs.rules.health import Health
from notion_fleet.monitor.runs.rules.rates import Rates
from notion_fleet.monitor.runs.rules.summary import Pause
from notion_fleet.monitor.runs.rules.totals import Totals
from notion_fleet.monitor.steps import HealthCheck, Phase, Step

_BUDGET = "budget"  # A pause names this as what made it.
_USUAL_OVER = timedelta(days=14)


def run(check: HealthCheck) -> None:
    invocation, has_changed = check.invocation, False
    healths = [each for each in check.seen.healths if not each.fault and _is_watched(each)]
    if not healths:
        return
    agents, (first, last) = [each.agent for each in healths], month_days(invocation.today)
    found = invocation.store.get_many(SpendingWatch.at(agent.id) for agent in agents)
    days = read_days(invocation, agents, min(first, invocation.today - _USUAL_OVER), last)
    for health in healths:
        agent = health.agent
        watch = found[SpendingWatch.at(agent.id)] or SpendingWatch(agent_id=agent.id)
        with suppress(Conflict):  # Nothing was written, so the next check judges it again.
            has_changed |= _judge(check, health, watch, days[agent.id])
    if has_changed:
        check.refresh_overview()


def _is_watched(health: Health) -> bool:
    agent, paused = health.agent, health.summary.pause
    is_set = agent.credits_per_run or agent.monthly_budget_dollars or agent.notion_agent_id
    return bool(is_set or health.summary.reports_usage or (paused and paused.by == _BUDGET))


def _judge(check: HealthCheck, health: Health, watch: SpendingWatch, days: Days) -> bool:
    """Says whether it paused or resumed the agent."""
    invocation, agent, now = check.invocation, health.agent, check.invocation.now
    fleet, before = invocation.fleet, watch.model_dump()
    rates, totals = Rates.of(fleet, agent), days.between(*month_days(invocation.today))
    signs = [*costly_runs(fleet, rates, days.summary, now), *bursts(fleet, rates, days.totals, now)]
    news = _runaway_news(rates, watch, signs)

    month, paused = invocation.today.replace(day=1), health.summary.pause_at(now)
    was = watch.budget if watch.budget and watch.budget.month == month else BudgetState(month=month)
    warn_at = rates.settings.warn_at_percent
    level = level_of(rates.spent(totals), agent.monthly_budget_dollars, warn_at)
    must_pause = level == "over" and agent.pause_over_budget
    was_resumed = health.summary.pause is not None and health.summary.pause.was_resumed
    is_waived = must_pause and (was.is_waived or (was.has_paused and was_resumed))
    pauses = must_pause and not (is_waived or paused)
    has_paused = must_pause and (was.has_paused or pauses)
    watch.budget = was.but(level=level, has_paused=has_paused, is_waived=is_waived)
    if was.is_below(level) or pauses:
        news.append(_budget_news(rates, totals, is_paused=pauses))
    # A linked agent's price may be still to come, and hidden credits have an alert of their own.
    is_uncounted = not agent.notion_agent_id and rates.unpriced_runs(totals)
    if agent.monthly_budget_dollars and is_uncounted and not was.has_told_unpriced:
        watch.budget = watch.budget.but(has_told_unpriced=True)
        news.append(_unpriced_news(agent))

    records = [watch, *([check.alert(*news, is_urgent=pauses)] if news else [])]
    if pauses:
        end = month_bounds(invocation.today, fleet)[1]
        asked = Pause(since=now, until=end, by=_BUDGET, reason="Over its monthly budget")
        pause(invocation, agent, asked, *records)
    elif paused and paused.by == _BUDGET and not must_pause:
        resume(invocation, agent, *records)
    else:
        if watch.model_dump() != before:
            invocation.store.commit(*records)
        return False
    return True


def _runaway_news(rates: Rates, watch: SpendingWatch, found: Iterable[Sign]) -> list[News]:
    agent, news = rates.agent, []
    for sign in found:
        last = watch.last_seen.get(sign.kind)
        is_worse = sign.dollars >= watch.costliest * rates.settings.runaway_factor > 0
        if last is None or abs(sign.at - last) >= ONE_EVENT_WITHIN or is_worse:
            watch.costliest = sign.dollars or watch.costliest
            line = f"💸 {agent.name} — a {sign.kind}: {sign.detail}."
            news.append(
                News(headline=f"{agent.name} had a {sign.kind}", line=line, agent_id=agent.id)
            )
        watch.last_seen[sign.kind] = max(sign.at, last or sign.at)
    return news


def _unpriced_news(agent: Agent) -> News:
    headline = f"{agent.name} has runs that its budget cannot count"
    fix = "Have it send usage.dollars or a known model, or set its credits_per_run."
    return News(headline=headline, line=f"💸 {headline}. {fix}", agent_id=agent.id)


def _budget_news(rates: Rates, totals: Totals, *, is_paused: bool) -> News:
    agent = rates.agent
    spent, budget = rates.spent(totals), agent.monthly_budget_dollars
    assert budget
    headline = f"{agent.name} is at {int(round(100 * spent / budget, 6))}% of its budget"
    unpriced = rates.unpriced_runs(totals)
    line = f"💸 {headline}: ${spent:,.2f} of ${budget:,.2f} this month"
    line += f", besides {counted(unpriced, 'unpriced run')}." if unpriced else "."
    if is_paused:
        line += " It is paused until the month ends, you raise the budget or you resume it."
    return News(headline=headline, line=line, agent_id=agent.id)


STEPS = [Step(Phase.JUDGE, "costs", run)]
