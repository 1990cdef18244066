"""Rich text, in and out."""

from notion_fleet_sandbox.standin.appearance import TEXT_COLORS, address
from notion_fleet_sandbox.standin.dates import parse_date_range
from notion_fleet_sandbox.standin.fields import Field
from notion_fleet_sandbox.standin.model import (
    Database,
    DateRange,
    Json,
    Page,
    RichText,
    Span,
    User,
    plain,
)
from notion_fleet_sandbox.standin.workspace import Workspace

MAX_EQUATION = 1000

_STYLES = ("bold", "italic", "strikethrough", "underline", "code")
_UNSTYLED: Json = {**dict.fromkeys(_STYLES, False), "color": "default"}


def parse_rich_text(field: Field, workspace: Workspace) -> RichText:
    return tuple([_parse_span(item, workspace) for item in field.array()])


def _parse_span(field: Field, workspace: Workspace) -> Span:
    # The two read-only keys are tolerated, so that text read from Notion can be sent back.
    kind, body = field.variant(("text", "mention", "equation"), "annotations", "plain_text", "href")
    if kind == "text":
        span = _parse_text(body)
    elif kind == "mention":
        span = _parse_mention(body, workspace)
    else:
        body.only("expression")
        span = Span(kind, body["expression"].string(MAX_EQUATION))
    if "annotations" in field.value:
        return span._replace(annotations=_parse_annotations(field["annotations"]))
    return span


def _parse_text(field: Field) -> Span:
    field.only("content", "link")
    content, link = field["content"].string(), field["link"]
    if not link.filled:
        return Span("text", content)
    link.only("url", "type")
    return Span("text", content, link["url"].link())


def _parse_mention(field: Field, workspace: Workspace) -> Span:
    kind, target = field.variant(("user", "page", "database", "date"))
    if kind == "user":
        user = workspace.user(target)
        return Span(kind, f"@{user.name}", target=user)
    if kind == "date":
        dates = parse_date_range(target)
        return Span(kind, dates.start, target=dates)
    target.only("id")
    node: Page | Database = (
        workspace.find(Page, target["id"])
        if kind == "page"
        else workspace.find(Database, target["id"])
    )
    return Span(kind, plain(node.title) or "Untitled", address(node.id), node.id)


def _parse_annotations(field: Field) -> tuple[tuple[str, bool | str], ...]:
    field.only(*_UNSTYLED)
    return tuple(
        (name, value.choice(TEXT_COLORS) if name == "color" else value.boolean())
        for name, value in field.entries()
    )


def render_rich_text(text: RichText) -> list[Json]:
    return [_render_span(span) for span in text]


def _render_span(span: Span) -> Json:
    kind = span.type
    body: Json
    if kind == "text":
        body = {"content": span.text, "link": {"url": span.href} if span.href else None}
    elif kind == "equation":
        body = {"expression": span.text}
    else:
        kind, body = "mention", {"type": span.type, span.type: _render_target(span)}
    return {
        "type": kind,
        kind: body,
        "annotations": _UNSTYLED | dict(span.annotations),
        "plain_text": span.text,
        "href": span.href,
    }


def _render_target(span: Span) -> Json:
    if isinstance(span.target, User):
        return render_user(span.target)
    if isinstance(span.target, DateRange):
        return render_date_range(span.target)
    return {"id": span.target}


def render_user(user: User) -> Json:
    identity = {"object": "user", "id": user.id, "name": user.name, "avatar_url": None}
    return {**identity, "type": user.type, user.type: {}}


def render_date_range(dates: DateRange) -> Json:
    return {"start": dates.start, "end": dates.end, "time_zone": dates.time_zone}
