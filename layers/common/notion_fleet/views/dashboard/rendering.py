"""Templates into pages. The style and the script are inline, so no route serves an asset."""

import base64
import hashlib
from datetime import datetime
from importlib.resources import files
from typing import Any
from urllib.parse import urlencode, urlsplit

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined, pass_context
from markupsafe import Markup

from notion_fleet.base.links import is_url
from notion_fleet.base.money import show_dollars
from notion_fleet.base.text import clip, counted
from notion_fleet.views.dashboard.web import HOME, Page

AGENT_PAGE = f"{HOME}/agent"

_NOTION_PAGES = "app.notion.com"
_STYLE, _SCRIPT = (
    (files(__package__) / "templates" / name).read_text("utf-8")
    for name in ("style.css", "live.js")
)


def _allowed(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


_HEADERS = {
    "Content-Type": "text/html; charset=utf-8",
    "Content-Security-Policy": (
        f"default-src 'none'; style-src {_allowed(_STYLE)}; script-src {_allowed(_SCRIPT)}; "
        "img-src data:; connect-src 'self'; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",  # with none at all, a form's Origin would be "null"
    "X-Content-Type-Options": "nosniff",
}


def render(status_code: int, template: str, /, **values: object) -> Page:
    return Page(status_code, _TEMPLATES.get_template(template).render(values), _HEADERS)


def message(status: int, heading: str, text: str) -> Page:
    return render(status, "message.html", heading=heading, text=text, retries=status >= 500)


@pass_context
def _clock(context: Any, instant: str) -> str:
    local = datetime.fromisoformat(instant).astimezone(context["zone"])
    return f"{local:%a} {local.day} {local:%b, %H:%M}"


@pass_context
def _relative(context: Any, instant: str) -> str:
    minutes = round((datetime.fromisoformat(instant) - context["now"]).total_seconds() / 60)
    size = abs(minutes)
    span = (
        f"{size} min" if size < 60 else f"{size // 60} h" if size < 2880 else f"{size // 1440} days"
    )
    return "just now" if size == 0 else f"in {span}" if minutes > 0 else f"{span} ago"


def _duration(seconds: int) -> str:
    if seconds < 60:
        return f"{seconds} s"
    minutes, hours = seconds // 60 % 60, seconds // 3600
    return f"{hours} h {minutes} min" if hours else f"{minutes} min {seconds % 60} s"


@pass_context
def _destination(context: Any, url: str | None) -> str | None:
    """Where a link leads, if it is one. A stand-in for Notion shows its own pages."""
    if not (url and is_url(url)):
        return None
    parts, stand_in = urlsplit(url), context["stand_in_url"]
    return f"{stand_in}{parts.path}" if stand_in and parts.netloc == _NOTION_PAGES else url


@pass_context
def _panel(context: Any, template: str, values: dict[str, Any]) -> Markup:
    return Markup(_TEMPLATES.get_template(template).render({**context.get_all(), **values}))


_TEMPLATES = Environment(
    # The second finds each capability's panel.
    loader=ChoiceLoader([PackageLoader(__package__), PackageLoader("notion_fleet", ".")]),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.globals.update(home=HOME, style=Markup(_STYLE), script=Markup(_SCRIPT), draw=_panel)
_TEMPLATES.filters.update(
    clock=_clock,
    relative=_relative,
    duration=_duration,
    destination=_destination,
    dollars=show_dollars,
    counted=counted,
    clip=clip,
    agent_page=lambda name: f"{AGENT_PAGE}?{urlencode({'name': name})}",
)
