"""An alert, and the news that it is made of."""

from collections.abc import Sequence
from typing import Self

from notion_fleet.base.text import clip, one_line
from notion_fleet.base.value import Value

_SUBJECT_LENGTH = 99  # SNS takes fewer than 100 characters
_MESSAGE_LENGTH = 60_000  # and 256 KB


class News(Value):
    headline: str  # it reaches logs and lock screens, so it quotes no agent
    line: str
    quotes: tuple[str, ...] = ()  # an agent's own words, never personal ones
    url: str | None = None
    agent_id: str | None = None  # a channel that is limited to some agents gets only their news
    topic: str | None = None  # news of one topic tells the successive states of one thing
    is_recovery: bool = False


class Alert(Value):
    subject: str
    message: str  # plain text
    links: tuple[str, ...] = ()  # the lines of the message that are links, and no agent's text
    is_urgent: bool = False

    @classmethod
    def of(cls, all_news: Sequence[News], *, is_urgent: bool = False) -> Self:
        more = f" (+{len(all_news) - 1} more)" if all_news[1:] else ""
        headline = one_line(all_news[0].headline)
        lines = (
            line
            for news in all_news
            for line in (one_line(news.line), *(f"“{one_line(q)}”" for q in news.quotes), news.url)
        )
        message = clip("\n".join(filter(None, lines)), _MESSAGE_LENGTH)
        return cls(
            subject=clip(f"notion-fleet: {headline}", _SUBJECT_LENGTH - len(more)) + more,
            message=message,
            links=tuple(news.url for news in all_news if news.url and news.url in message),
            is_urgent=is_urgent,
        )

    def notices_of_refusal(self, what_happened: str) -> list["Alert"]:
        """Each has less of this alert than the one before, and the last has nothing of it."""
        line = f"⚠️ {what_happened} See the dashboard, or `notion-fleet status`."
        bare = Alert.of(
            [News(headline="an alert was refused", line=line)], is_urgent=self.is_urgent
        )
        return [bare.followed_by(self.subject, next(iter(self.links), None)), bare]

    def followed_by(self, text: str = "", url: str | None = None) -> Self:
        message = "\n".join([self.message, *(["", text] if text else []), *([url] if url else [])])
        return self.but(message=message, links=(*self.links, url) if url else self.links)
