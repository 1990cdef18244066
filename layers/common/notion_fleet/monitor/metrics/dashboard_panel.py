from datetime import timedelta

from notion_fleet.base.times import day_of, start_of
from notion_fleet.contract.panel import Panel, PanelContent, PanelRequest
from notion_fleet.monitor.metrics.records import StoredBaselines
from notion_fleet.monitor.metrics.rules import charts
from notion_fleet.monitor.runs.daily_totals import read_days
from notion_fleet.monitor.runs.history import changes_since
from notion_fleet.monitor.runs.rules.health import Health
from notion_fleet.monitor.runs.rules.metrics import RUNS_TO_LEARN
from notion_fleet.monitor.runs.rules.rates import Rates

_PERIODS = {"week": (7, 1), "month": (30, 1), "year": (364, 7)}  # These are days, and days a bar.
_CHANGES = 50


def _gather(request: PanelRequest) -> PanelContent | None:
    if request.agent_name is None:
        return None
    invocation = request.invocation
    agent, zone, today = invocation.agent(request.agent_name), invocation.fleet.tz, invocation.today
    first = today - timedelta(days=_PERIODS["year"][0])
    days = read_days(invocation, [agent], first, today)[agent.id]
    if not any(each.runs for each in days.totals.values()):
        return None
    stored = invocation.store.get(StoredBaselines.at(agent.id))
    baselines = list(stored.by_digest_type.values()) if stored else []
    # A day's totals mix all its kinds of work, so only an agent with one kind has a band.
    series = baselines[0].series if len(baselines) == 1 else {}
    health = Health(agent, days.summary, "ok")
    changes = changes_since(invocation.store, health, start_of(first, zone), _CHANGES)
    drawn = charts.Charts(
        Rates.of(invocation.fleet, agent),
        days.totals,
        {name: usual for name, each in series.items() if (usual := each.overall_range)},
        [(day_of(each.at, zone), each.text) for each in changes],
        today,
    )
    learned = days.summary.runs_learned
    return PanelContent(
        {
            "periods": {name: drawn.of_last(*period) for name, period in _PERIODS.items()},
            "frame": charts,
            "changes": changes[:5],
            "runs_to_learn": 0 if learned is None else RUNS_TO_LEARN - learned,
        }
    )


PANELS = [Panel("trends", "Trends", _gather)]
