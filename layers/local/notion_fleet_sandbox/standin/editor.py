"""What a person saves from the viewer's forms, made into the API calls that have that effect."""

from collections.abc import Callable, Mapping
from urllib.parse import parse_qsl

from notion_fleet.base.text import utf16_chunks
from notion_fleet_local.loopback import HttpRequest, HttpResponse
from notion_fleet_sandbox.standin.errors import Refusal
from notion_fleet_sandbox.standin.model import Json

Send = Callable[[str, str, Json], Json]  # It takes a method, a path and a body.

_SPAN_LENGTH = 2000
_TEXT = {"Content-Type": "text/plain; charset=utf-8", "X-Content-Type-Options": "nosniff"}


def save(request: HttpRequest, send: Send) -> HttpResponse:
    own = f"http://{request.headers.get('host')}"
    if request.headers.get("origin", own) != own:
        return HttpResponse(403, b"That form is another site's.", _TEXT)
    form = dict(parse_qsl(request.body.decode(errors="replace"), keep_blank_values=True))
    folder, _, node_id = request.path.rpartition("/")
    try:
        if folder == "/edit":
            page = send("PATCH", f"pages/{node_id}", {"properties": _changed(form)})
        elif folder == "/new":
            page = send("POST", "pages", _new_page(node_id, form))
        else:
            return HttpResponse(404)
    except Refusal as refusal:
        return HttpResponse(400, str(refusal).encode(errors="replace"), _TEXT)
    return HttpResponse(303, headers={"Location": f"/p/{page['id'].replace('-', '')}"})


def _changed(form: Mapping[str, str]) -> Json:
    """A field is named `<type>:<column>`, and `was:<type>:<column>` holds what the form showed."""
    changed = {}
    for name, was in form.items():
        field = name.removeprefix("was:")
        if field != name and form.get(field, "") != was:
            kind, _, column = field.partition(":")
            changed[column] = {kind: _value(kind, form.get(field, ""))}
    return changed


def _value(kind: str, text: str) -> object:
    if kind == "checkbox":
        return bool(text)
    if kind == "rich_text":
        return _spans(text.replace("\r\n", "\n"))
    return {"name": text} if text else None


def _new_page(database_id: str, form: Mapping[str, str]) -> Json:
    lines = filter(str.strip, form.get("content", "").splitlines())
    return {
        "parent": {"database_id": database_id},
        "properties": {"title": {"title": _spans(form.get("title", ""))}},
        "children": list(map(_block, lines)),
    }


def _block(line: str) -> Json:
    """Makes a block from a line, with the Markdown shortcuts of Notion's own editor."""
    kinds = {"#": "heading_1", "##": "heading_2", "###": "heading_3", "-": "bulleted_list_item"}
    mark, _, rest = line.partition(" ")
    kind, text = (kinds[mark], rest) if mark in kinds else ("paragraph", line)
    return {kind: {"rich_text": _spans(text)}}


def _spans(text: str) -> list[Json]:
    return [{"text": {"content": chunk}} for chunk in utf16_chunks(text, _SPAN_LENGTH)]
