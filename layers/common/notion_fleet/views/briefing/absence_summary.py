"""What the first briefing after an absence says of it."""

from collections.abc import Iterator

from notion_fleet.base.text import counted
from notion_fleet.base.times import INSTANT, show_short
from notion_fleet.fleet.model import Fleet
from notion_fleet.monitor.runs.absence import Absence
from notion_fleet.notion.content import Block, bullet, heading, paragraph
from notion_fleet.views.briefing.rules import Briefing

_NAMED = 10


def absence_blocks(absence: Absence, briefing: Briefing, fleet: Fleet) -> Iterator[Block]:
    """Gives nothing unless the absence has ended since the last briefing."""
    since, until = absence.since, absence.until
    if until is None or not briefing.since < until <= briefing.now:
        return
    paused = [a for a in map(fleet.by_id, absence.agent_ids) if a and a.suspended is not True]
    days = (fleet.schedule_of(a).count_by_day(since, until - INSTANT) for a in paused)
    skipped = sum(count for each in days for count in each.values())
    period = " to ".join(show_short(at, fleet.tz) for at in (since, until))
    yield heading("While you were away")
    yield paragraph(
        f"The fleet was paused from {period}: "
        f"{counted(len(paused), 'agent')}, with {counted(skipped, 'scheduled run')} in that time."
    )
    runs = {
        news.health.agent.name: during
        for news in briefing.agents
        if (during := [run for run in news.runs if since <= run.began_at < until])
    }
    for name, its in list(runs.items())[:_NAMED]:
        bad = sum(run.outcome != "success" for run in its)
        how = f", of which {bad:,} went wrong" if bad else ""
        yield bullet(f"{name} made {counted(len(its), 'run')} all the same{how}.")
    if len(runs) > _NAMED:
        yield bullet(f"So did {counted(len(runs) - _NAMED, 'more agent')}.")
    elif not runs:
        yield bullet("Nothing ran.")
    new = sum(item.first.at >= since for item in briefing.reviews)
    yield bullet(
        f"Open for review: {len(briefing.reviews):,}, of which {new:,} came since you left."
    )
