"""Reading an agent's runs and its meter, as what they cost."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import islice

from notion_fleet.base.store.record import R, Range
from notion_fleet.base.store.table import Store
from notion_fleet.fleet.model import Agent
from notion_fleet.monitor.costs.prices import price_of
from notion_fleet.monitor.costs.records import StoredMeteredRun
from notion_fleet.monitor.costs.rules.spending import MeteredRun, Rates, Spend, spends_of
from notion_fleet.monitor.costs.settings import CreditSettings
from notion_fleet.monitor.runs.records import StoredRun
from notion_fleet.monitor.runs.rules.runs import Run
from notion_fleet.monitor.runs.rules.summary import AgentRunSummary
from notion_fleet.runtime import Invocation

LONGEST_RUN = timedelta(days=1)  # how far a digest is looked for from its metered run

_EARLIER_RUNS = 30


def is_measured(agent: Agent, summary: AgentRunSummary) -> bool:
    return bool(agent.notion_agent_id or summary.reports_usage)


def has_costs(agent: Agent, summary: AgentRunSummary) -> bool:
    return bool(
        agent.credits_per_run or agent.monthly_budget_dollars or is_measured(agent, summary)
    )


def read_spends(
    invocation: Invocation, agent: Agent, since: datetime, before: datetime, *, measured: bool
) -> list[Spend]:
    """Of a measured agent also a few from earlier, which show what is usual for it."""
    store, earlier = invocation.store, _EARLIER_RUNS if measured else 0
    after = before + LONGEST_RUN if measured else before
    runs = _read(
        store, StoredRun.of(agent.id, None, since), earlier, StoredRun.of(agent.id, since, after)
    )
    metered = []
    if measured:
        of = StoredMeteredRun.of
        metered = _read(store, of(agent.id, None, since), earlier, of(agent.id, since, after))
    return priced(invocation, agent, [each.run for each in runs], [each.run for each in metered])


def priced(
    invocation: Invocation, agent: Agent, runs: Sequence[Run], metered: Sequence[MeteredRun]
) -> list[Spend]:
    rates = Rates(agent, invocation.fleet.settings(CreditSettings), price_of)
    return spends_of(rates, runs, metered)


def _read(store: Store, older: Range[R], limit: int, span: Range[R]) -> list[R]:
    newest = islice(store.query(older, newest_first=True, page_size=limit), limit) if limit else ()
    return [*reversed(list(newest)), *store.query(span)]
