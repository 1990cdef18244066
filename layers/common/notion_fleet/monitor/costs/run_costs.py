from collections.abc import Sequence

from notion_fleet.fleet.model import Agent
from notion_fleet.monitor.costs.records import StoredMeteredRun
from notion_fleet.monitor.costs.spending import LONGEST_RUN, priced
from notion_fleet.monitor.runs.rules.runs import Run
from notion_fleet.monitor.runs.rules.usage import Cost
from notion_fleet.runtime import Invocation


def by_run_id(invocation: Invocation, agent: Agent, runs: Sequence[Run]) -> dict[str, Cost]:
    """Where a run wrote several digests, the first carries its cost."""
    metered = []
    if runs and agent.notion_agent_id:
        span = StoredMeteredRun.of(agent.id, runs[0].arrived_at - LONGEST_RUN, None)
        metered = [each.run for each in invocation.store.query(span)]
    return {
        run_id: Cost(0, spend.cost.basis) if n and spend.cost.dollars else spend.cost
        for spend in priced(invocation, agent, runs, metered)
        for n, run_id in enumerate(spend.run_ids)
    }
