"""Holds each agent to its budget, and tells of a runaway."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta

from notion_fleet.base.store.table import Conflict
from notion_fleet.base.text import counted
from notion_fleet.fleet.model import Agent
from notion_fleet.monitor.channels.rules.alert import News
from notion_fleet.monitor.costs.fleet_budget import check_fleet_budget
from notion_fleet.monitor.costs.records import SpendingWatch
from notion_fleet.monitor.costs.rules.budget import BudgetState, level_of, percent_of
from notion_fleet.monitor.costs.rules.months import month_bounds, month_days
from notion_fleet.monitor.costs.rules.runaway import ONE_EVENT_WITHIN, Sign, bursts, costly_runs
from notion_fleet.monitor.runs.daily_totals import Days, read_days
from notion_fleet.monitor.runs.pausing import end_pauses, pause
from notion_fleet.monitor.runs.rules.health import Health
from notion_fleet.monitor.runs.rules.rates import Rates
from notion_fleet.monitor.runs.rules.spending import measure_of
from notion_fleet.monitor.runs.rules.summary import Pause
from notion_fleet.monitor.runs.rules.totals import Totals
from notion_fleet.monitor.steps import HealthCheck, Phase, Step

_BUDGET = "budget"  # A pause names this as what made it.
_USUAL_OVER = timedelta(days=14)
_TOLD_KEPT = 10


def run(check: HealthCheck) -> None:
    invocation, has_changed = check.invocation, False
    healths = [each for each in check.seen.healths if not each.fault and _is_watched(each)]
    if not healths:
        return
    agents = [each.agent for each in healths]
    first, last = month_days(invocation.today, invocation.fleet)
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
    agent = health.agent
    is_set = agent.credits_per_run or agent.monthly_budget_dollars or agent.notion_agent_id
    return bool(is_set or health.summary.reports_usage or _our_pause(health))


def _our_pause(health: Health) -> Pause | None:
    """Gives the budget's latest pause, which may be over."""
    return next((each for each in health.summary.pauses if each.by == _BUDGET), None)


def _judge(check: HealthCheck, health: Health, watch: SpendingWatch, days: Days) -> bool:
    """Says whether it paused or resumed the agent."""
    invocation, agent, now = check.invocation, health.agent, check.invocation.now
    fleet, before = invocation.fleet, watch.model_dump()
    month, last_day = month_days(invocation.today, fleet)
    rates, totals = Rates.of(fleet, agent), days.between(month, last_day)
    signs = [*costly_runs(fleet, rates, days.summary, now), *bursts(fleet, rates, days.totals, now)]
    news = _runaway_news(rates, watch, signs)

    was, ours = BudgetState.in_month(watch.budget, month), _our_pause(health)
    spent = rates.spent(totals)
    level = level_of(spent, agent.monthly_budget_dollars, rates.settings.warn_at_percent)
    must_pause = level == "over" and agent.pause_over_budget
    was_resumed = ours is not None and ours.was_resumed
    is_held = ours is not None and ours.covers(now)
    is_waived = must_pause and (was.is_waived or (was.has_paused and was_resumed))
    pauses = must_pause and not (is_waived or health.summary.pause_at(now))
    stays_paused = must_pause and is_held
    runs_on = stays_paused and was.has_run_on(totals.runs, spent)
    watch.budget = was.but(
        level=level,
        has_paused=must_pause and (was.has_paused or pauses),
        is_waived=is_waived,
        runs_at_pause=(was.runs_at_pause or totals.runs) if pauses or stays_paused else None,
        has_told_running_on=stays_paused and (was.has_told_running_on or runs_on),
    )
    if was.is_news(level, spent) or pauses or runs_on:
        watch.budget = watch.budget.but(told_dollars=spent)
        news.append(_budget_news(rates, totals, watch.budget, pauses=pauses))
    # The price of a linked agent's run, or of one under way, may be still to come.
    awaited = sum(measure_of(run) is None for run in days.summary.running)
    is_uncounted = not agent.notion_agent_id and rates.unpriced_runs(totals) > awaited
    if agent.monthly_budget_dollars and is_uncounted and not was.has_told_unpriced:
        watch.budget = watch.budget.but(has_told_unpriced=True)
        news.append(_unpriced_news(agent))

    watch.told = [*watch.told, *((now, each.line) for each in news)][-_TOLD_KEPT:]
    records = [watch, *([check.alert(*news, is_urgent=pauses or runs_on)] if news else [])]
    if pauses:
        end = month_bounds(invocation.today, fleet)[1]
        asked = Pause(since=now, until=end, by=_BUDGET, reason="Over its monthly budget")
        pause(invocation, agent, asked, *records)
    elif is_held and not must_pause:
        end_pauses(invocation, agent, lambda each: each.by == _BUDGET, *records)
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


def _budget_news(rates: Rates, totals: Totals, state: BudgetState, *, pauses: bool) -> News:
    agent = rates.agent
    spent, budget = rates.spent(totals), agent.monthly_budget_dollars
    assert budget
    headline = f"{agent.name} is at {int(percent_of(spent, budget))}% of its budget"
    unpriced = rates.unpriced_runs(totals)
    line = f"💸 {headline}: ${spent:,.2f} of ${budget:,.2f} this month"
    line += f", besides {counted(unpriced, 'unpriced run')}." if unpriced else "."
    if pauses:
        line += " It is paused until the month ends, you raise the budget or you resume it."
    elif state.has_told_running_on:
        headline = f"{agent.name} runs on through its budget's pause"
        line += " It is paused, and has run all the same. Stop it where it is scheduled."
    return News(headline=headline, line=line, agent_id=agent.id)


STEPS = [
    Step(Phase.JUDGE, "costs", run),
    Step(Phase.ALERT, "the fleet's budget", check_fleet_budget),
]
