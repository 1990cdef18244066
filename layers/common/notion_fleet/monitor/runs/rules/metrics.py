"""A run's metrics: those that it reported, and those that we know without its help."""

from notion_fleet.monitor.runs.rules.runs import Run

DURATION, COST, TASKS_CREATED, ROWS_CHANGED = "duration", "cost", "tasks_created", "rows_changed"
# Any other metric was named by its agent, so a personal agent's is personal text.
BUILT_IN = (DURATION, COST, TASKS_CREATED, ROWS_CHANGED)
RUNS_TO_LEARN = 14


def counts_of(run: Run) -> dict[str, float]:
    """Gives every metric but its duration and cost. What we saw overrides what it says."""
    in_order = sorted(run.reports, key=lambda each: (each.source == "log", each.is_agents_own))
    counts = {name: number for each in in_order for name, number in each.metrics.items()}
    counts.pop(DURATION, None)
    counts.pop(COST, None)
    if any(each.is_agents_own for each in run.reports):
        counts[TASKS_CREATED] = run.tasks_created or counts.get(TASKS_CREATED, 0)
    if run.evidence and run.evidence.rows_changed is not None:
        counts[ROWS_CHANGED] = run.evidence.rows_changed
    return counts


def metrics_of(run: Run, dollars: float | None) -> dict[str, float]:
    """A job that sends no start or usage can state its own duration or cost."""
    stated = {n: v for r in run.reports for n, v in r.metrics.items() if n in (DURATION, COST)}
    ours = {DURATION: run.seconds and round(run.seconds, 1), COST: dollars and round(dollars, 6)}
    return counts_of(run) | stated | {name: n for name, n in ours.items() if n is not None}
