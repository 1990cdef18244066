"""An alert, and the news that it is made of."""

from collections.abc import Callable, Container, Iterator, Sequence
from typing import Self

from notion_fleet.base.text import clip, one_line
from notion_fleet.base.value import Value

_SUBJECT_LENGTH = 99  # SNS takes fewer than 100 characters.
_MESSAGE_BYTES = 120_000  # One transaction, of at most 4 MB, copies an alert to every channel.
_LINE_LENGTH = 2000
_SEE_THE_REST = "See the dashboard, or `notion-fleet status`."


class News(Value):
    headline: str  # It reaches logs and lock screens, so it quotes no agent.
    line: str
    quotes: tuple[str, ...] = ()  # These are an agent's own words, and never personal ones.
    url: str | None = None
    agent_id: str | None = None  # News about no one agent goes to every channel.
    topic: str | None = None  # News of one topic tells the successive states of one thing.
    is_recovery: bool = False

    @property
    def lines(self) -> list[str]:
        quotes = (f"“{clip(one_line(each), _LINE_LENGTH)}”" for each in self.quotes)
        return list(filter(None, (one_line(self.line), *quotes, self.url)))


class Alert(Value):
    subject: str
    message: str  # This is plain text: the lines of each piece of news, then the footer.
    links: tuple[str, ...] = ()  # These lines of the message are links, and no agent's text.
    is_urgent: bool = False
    news: tuple[News, ...] = ()  # An earlier release stored only the message.
    footer: tuple[str, ...] = ()

    @classmethod
    def several(cls, all_news: Sequence[News], *, is_urgent: bool = False) -> list[Self]:
        """Makes as many alerts as it takes to tell all of the news in full."""
        return [cls._whole(batch, is_urgent) for batch in _batches(all_news)]

    @classmethod
    def of(cls, all_news: Sequence[News], *, is_urgent: bool = False) -> Self:
        """Makes one alert. If the news is too long for one, its quotes and links give way first."""
        if not fits_one_alert(all_news):
            all_news = [news.but(quotes=(), url=None) for news in all_news]
        told = next(_batches(all_news))
        alert, rest = cls._whole(told, is_urgent), len(all_news) - len(told)
        return alert.followed_by(f"… and {rest:,} more. {_SEE_THE_REST}") if rest else alert

    @classmethod
    def _whole(cls, all_news: Sequence[News], is_urgent: bool) -> Self:
        more = f" (+{len(all_news) - 1} more)" if all_news[1:] else ""
        headline = one_line(all_news[0].headline)
        return cls(
            subject=clip(f"notion-fleet: {headline}", _SUBJECT_LENGTH - len(more)) + more,
            message="\n".join(line for news in all_news for line in news.lines),
            links=tuple(news.url for news in all_news if news.url),
            is_urgent=is_urgent,
            news=tuple(all_news),
        )

    @property
    def paragraphs(self) -> list[list[str]]:
        """Gives the message's lines, in groups that should not be split between two messages."""
        rest = self.footer if self.news else self.message.splitlines()
        return [*(news.lines for news in self.news), *([line] for line in rest)]

    @property
    def topics(self) -> set[str]:
        return {news.topic for news in self.news if news.topic}

    @property
    def is_all_clear(self) -> bool:
        return bool(self.news) and all(news.is_recovery for news in self.news)

    def with_news(self, all_news: Sequence[News]) -> Self:
        """Gives an alert of other news, with the same urgency and footer."""
        return self.of(all_news, is_urgent=self.is_urgent).with_footer(self.footer, self.links)

    def only(self, is_wanted: Callable[[str | None], bool]) -> Self | None:
        """Keeps the news whose `agent_id` is wanted. Gives None if there is no such news."""
        if not self.news:
            return self if is_wanted(None) else None
        wanted = [news for news in self.news if is_wanted(news.agent_id)]
        if len(wanted) == len(self.news):
            return self
        return self.with_news(wanted) if wanted else None

    def joined(self, other: Self) -> Self:
        """Joins two parts of one alert, which `only` made."""
        both = list(dict.fromkeys((*self.news, *other.news)))
        return self.with_news(both) if both else self

    def linked_to(self, url: str | None) -> Self:
        """Gives its last piece of news a link."""
        if not self.news:
            return self.followed_by(url=url)
        return self.with_news([*self.news[:-1], self.news[-1].but(url=url)])

    def notices_of_refusal(self, what_happened: str) -> list["Alert"]:
        """Each has less of this alert than the one before, and the last has nothing of it."""
        notice = News(headline="an alert was refused", line=f"⚠️ {what_happened} {_SEE_THE_REST}")
        bare = Alert.of([notice], is_urgent=self.is_urgent)
        return [bare.followed_by(self.subject, next(iter(self.links), None)), bare]

    def followed_by(self, text: str = "", url: str | None = None) -> Self:
        links = [url] if url else []
        return self.with_footer([*(["", *text.splitlines()] if text else []), *links], links)

    def with_footer(self, lines: Sequence[str], links: Container[str]) -> Self:
        return self.but(
            message="\n".join([self.message, *lines]),
            links=(*self.links, *(line for line in lines if line in links)),
            footer=(*self.footer, *lines),
        )


def fits_one_alert(all_news: Sequence[News], footer: Sequence[str] = ()) -> bool:
    return sum(map(_size, all_news)) + len("\n".join(footer).encode()) <= _MESSAGE_BYTES


def _batches(all_news: Sequence[News]) -> Iterator[list[News]]:
    batch: list[News] = []
    room = _MESSAGE_BYTES
    for news in all_news:
        if batch and _size(news) > room:
            yield batch
            batch, room = [], _MESSAGE_BYTES
        batch.append(news)
        room -= _size(news)
    if batch:
        yield batch


def _size(news: News) -> int:
    return sum(len(line.encode()) + 1 for line in news.lines)
