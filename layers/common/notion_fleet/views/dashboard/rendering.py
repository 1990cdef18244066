"""Templates into pages. The style and the script are inline, so no route serves an asset."""

import base64
import hashlib
import re
from datetime import datetime, tzinfo
from importlib.resources import files
from urllib.parse import urlsplit

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup, escape

from notion_fleet.base.links import is_url
from notion_fleet.base.money import show_dollars
from notion_fleet.base.text import clip, counted, fingerprint
from notion_fleet.contract.panel import Values
from notion_fleet.views.dashboard import presenting
from notion_fleet.views.dashboard.view import agent_page
from notion_fleet.views.dashboard.web import Page, Visit

_NOTION_PAGES = "app.notion.com"
_ASSETS = files(__package__) / "assets"
_STYLE = (_ASSETS / "style.css").read_text("utf-8")
_SCRIPT = "\n".join(
    (_ASSETS / f"{name}.js").read_text("utf-8")
    for name in ("patch", "live", "drafts", "buttons", "controls")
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
    "Referrer-Policy": "same-origin",  # With no referrer at all, a form's Origin would be "null".
    "X-Content-Type-Options": "nosniff",
}


def render(visit: Visit, status_code: int, template: str, /, **values: object) -> Page:
    body = _TEMPLATES.get_template(template).render(values, home=visit.home)
    return Page(status_code, body, _HEADERS)


def message(visit: Visit, status: int, heading: str, text: str) -> Page:
    return render(visit, status, "message.html", heading=heading, text=text, retries=status >= 500)


def show_clock(instant: datetime, zone: tzinfo) -> str:
    local = instant.astimezone(zone)
    return f"{local:%a} {local.day} {local:%b, %H:%M}"


@pass_context
def _clock(context: Context, instant: datetime) -> str:
    return show_clock(instant, context["zone"])


@pass_context
def _relative(context: Context, instant: datetime) -> str:
    minutes = round((instant - context["now"]).total_seconds() / 60)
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


def _prose(text: str) -> Markup:
    """Our messages put commands between backticks, which suits a terminal."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "!", "?", "…")) else ".")


@pass_context
def _destination(context: Context, url: str | None) -> str | None:
    """Gives where a link leads, if it is one. A stand-in for Notion shows its own pages."""
    if not (url and is_url(url)):
        return None
    parts, stand_in = urlsplit(url), context["stand_in_url"]
    return f"{stand_in}{parts.path}" if stand_in and parts.netloc == _NOTION_PAGES else url


@pass_context
def _agent_page(context: Context, name: str) -> str:
    return f"{context['home']}{agent_page(name)}"


@pass_context
def _draw(context: Context, template: str, values: Values) -> Markup:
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
_TEMPLATES.globals.update(
    style=Markup(_STYLE), script=Markup(_SCRIPT), draw=_draw, presenting=presenting, zip=zip
)
_TEMPLATES.filters.update(
    agent_page=_agent_page,
    clip=clip,
    clock=_clock,
    counted=counted,
    destination=_destination,
    dollars=show_dollars,
    duration=_duration,
    fingerprint=fingerprint,
    prose=_prose,
    relative=_relative,
    sentence=_sentence,
)
