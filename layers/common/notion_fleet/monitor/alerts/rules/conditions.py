"""What to tell the operator of notion-fleet's own troubles."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, cast

from notion_fleet.base.text import counted
from notion_fleet.base.times import minute_of
from notion_fleet.base.value import Value
from notion_fleet.monitor.alerts.rules.agents import REPEATED_AFTER, Change
from notion_fleet.monitor.channels.rules.alert import News
from notion_fleet.notion.layouts import LAYOUTS, DatabaseName

Kind = Literal["notion", "deliveries", "fault"]


class ToldCondition(Value):
    kind: Kind
    name: str  # This is a database's name, or a fault's subject.
    told_at: datetime | None = None


@dataclass(frozen=True)
class Conditions:
    notion_errors: Mapping[DatabaseName, str]
    stuck: Mapping[DatabaseName, Sequence[str]]  # These are the causes of the stuck deliveries.
    faults: Mapping[str, str]  # These are by subject.

    def since(
        self, told: Sequence[ToldCondition], now: datetime
    ) -> tuple[list[ToldCondition], list[tuple[Change, News]]]:
        """Gives what the operator will then have been told, and what is news."""
        before, minute = {(each.kind, each.name): each for each in told}, minute_of(now)
        after, changes = [], list[tuple[Change, News]]()
        for kind, name, news in self._open():
            was = before.pop((kind, name), None)
            told_at = min(was.told_at or minute, minute) if was else minute
            if was is None:
                changes.append(("broke", news))
            elif minute - told_at >= REPEATED_AFTER:
                told_at = minute
                changes.append(("still", news.but(line=news.line.replace("❌", "🔁 Still:", 1))))
            after.append(ToldCondition(kind=kind, name=name, told_at=told_at))
        changes += [("recovered", self._recovery(each)) for each in before.values()]
        return after, list(dict.fromkeys(changes))

    def _open(self) -> Iterator[tuple[Kind, str, News]]:
        # Each database is a condition, so that a second one is news. They share one line.
        titles = " and ".join(LAYOUTS[name].title for name in self.notion_errors)
        causes = " ".join(dict.fromkeys(self.notion_errors.values()))
        outage = News(
            headline="Notion cannot be read",
            line=f"❌ Notion cannot be read ({titles}). {causes} "
            "An agent that writes its own pages there is not reported silent until it can.",
            topic="notion",
        )
        yield from (("notion", name, outage) for name in self.notion_errors)
        for name, its in self.stuck.items():
            what = f"{counted(len(its), 'delivery', 'deliveries')} to {LAYOUTS[name].title} stuck"
            line = f"❌ {what}. {its[0]} Nothing is lost, and the dashboard can retry it."
            yield "deliveries", name, News(headline=what, line=line, topic=f"deliveries {name}")
        for subject, fault in self.faults.items():
            news = News(headline=f"{subject} has a fault", line=f"❌ {fault}")
            yield "fault", subject, news.but(topic=f"fault {subject}")

    def _recovery(self, told: ToldCondition) -> News:
        what, topic = told.name, f"{told.kind} {told.name}"
        if told.kind != "fault":
            title = LAYOUTS[cast(DatabaseName, told.name)].title
            what = f"Delivery to {title}" if told.kind == "deliveries" else f"Access to {title}"
        if told.kind == "notion" and not self.notion_errors:
            what, topic = "Notion", "notion"
        said = f"{what} has recovered"
        return News(headline=said, line=f"✅ {said}.", topic=topic, is_recovery=True)
