"""What a page says, free of Notion's JSON."""

from collections.abc import Iterable, Iterator
from json.encoder import encode_basestring
from typing import Literal, NamedTuple

from notion_fleet.base.links import is_url
from notion_fleet.base.text import fingerprint, one_line, utf16_chunks
from notion_fleet.base.value import Value

# The last two kinds are only read: a ticked to-do, and a note in place of unread content.
BlockKind = Literal["paragraph", "heading", "subheading", "bullet", "code", "ticked", "unread"]

_SPAN_UNITS = 2000
_BLOCK_SPANS = 100
# This is measured as JSON, where a control character takes six. A request takes 500 KB.
_BLOCK_BYTES = 350_000
_OPENING_LINES = 4


class Span(NamedTuple):
    text: str
    link: str | None = None
    user: str | None = None  # It is set for an @mention, which has no text of its own.


class Block(NamedTuple):
    kind: BlockKind
    spans: tuple[Span, ...]

    @property
    def text(self) -> str:
        return "".join(span.text for span in self.spans)


class PageRef(Value):
    id: str
    url: str


def block(kind: BlockKind, *parts: str | Span) -> Block:
    return Block(kind, tuple(Span(part) if isinstance(part, str) else part for part in parts))


def paragraph(*parts: str | Span) -> Block:
    return block("paragraph", *parts)


def heading(text: str) -> Block:
    return block("heading", text)


def bullet(*parts: str | Span) -> Block:
    return block("bullet", *parts)


def linked(text: str, url: str | None) -> Span:
    """Links the label if `url` is a URL. Anything else is shown as text."""
    url = (url or "").strip()
    if is_url(url):
        return Span(text if text.strip() else url, link=url)
    return Span(f"{text} ({url})" if url and url != text else text)


def fitted(blocks: Iterable[Block]) -> Iterator[Block]:
    """Cuts the text into spans and blocks that Notion takes."""
    for kind, spans in blocks:
        piece: list[Span] = []
        weight = size = 0
        for span in _cut(spans):
            cost = 3 if span.link else 1  # A link counts as three, to leave room for unlinked().
            length = _json_size(span)
            if weight + cost > _BLOCK_SPANS or size + length > _BLOCK_BYTES:
                yield Block(kind, tuple(piece))
                piece, weight, size = [], 0, 0
            piece.append(span)
            weight, size = weight + cost, size + length
        yield Block(kind, tuple(piece))


def unlinked(spans: Iterable[Span]) -> Iterator[Span]:
    """Turns each link into text, with its address after its label."""
    for span in spans:
        yield span._replace(link=None)
        if span.link and span.link != span.text:
            yield from (Span(" "), Span(span.link))


def wording(blocks: Iterable[Block]) -> list[str]:
    """Gives the text by which a page is recognised, without what Notion may show differently."""
    return [one_line("".join(s.text for s in each.spans if not s.user)) for each in blocks]


def opening(title: str, blocks: Iterable[Block]) -> str:
    """Gives a fingerprint of the title and first lines, which hold a digest's status and time."""
    first = (each for each, _ in zip(blocks, range(_OPENING_LINES), strict=False))
    return fingerprint(one_line(title), wording(first))


def _json_size(span: Span) -> int:
    return len(encode_basestring(span.text + (span.link or "")).encode())


def _cut(spans: Iterable[Span]) -> Iterator[Span]:
    for span in spans:
        if span.user:
            yield span
        yield from (Span(chunk, span.link) for chunk in utf16_chunks(span.text, _SPAN_UNITS))
