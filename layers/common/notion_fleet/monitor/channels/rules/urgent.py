"""Urgent items alert at once, until one agent floods. The rest then wait to go out as one."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Self

from notion_fleet.base.masking import masked
from notion_fleet.base.text import clip, counted, one_line
from notion_fleet.base.value import Value
from notion_fleet.monitor.channels.rules.alert import News

_AT_ONCE, _WITHIN = 3, timedelta(minutes=15)
_QUOTED, _QUOTE_LENGTH = 10, 300


class UrgentItems(Value):
    count: int
    quotes: tuple[str, ...] = ()  # The first few are quoted, unless they are personal.
    url: str | None = None
    delivery_id: str | None = None  # Without a url, the link is that of this delivery's page.

    @classmethod
    def of(cls, texts: Sequence[str], *, is_personal: bool) -> Self:
        quoted = () if is_personal else texts[:_QUOTED]
        return cls(
            count=len(texts), quotes=tuple(clip(one_line(masked(t)), _QUOTE_LENGTH) for t in quoted)
        )

    def after(self, earlier: "UrgentItems") -> Self:
        """Joins both into one, with the later link."""
        quotes = tuple(dict.fromkeys((*earlier.quotes, *self.quotes)))[:_QUOTED]
        return self.but(count=earlier.count + self.count, quotes=quotes)

    def news(self, agent_id: str, agent_name: str, *, were_held: bool = False) -> News:
        what = counted(self.count, "more urgent item" if were_held else "urgent item")
        unquoted = self.count - len(self.quotes)
        rest = f" {unquoted:,} of them only in Notion." if self.quotes and unquoted else ""
        return News(
            headline=f"{agent_name} has {what}",
            line=f"🚨 {agent_name} has {what}.{rest}",
            quotes=self.quotes,
            url=self.url,
            agent_id=agent_id,
        )


def is_flood(earlier: Sequence[datetime], now: datetime) -> bool:
    return sum(abs(now - at) < _WITHIN for at in earlier) >= _AT_ONCE


def remembered(earlier: Sequence[datetime], now: datetime) -> tuple[datetime, ...]:
    return (*earlier, now)[-_AT_ONCE:]
