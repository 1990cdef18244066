"""Plain HTML pages, for looking in a browser at what was written."""

import re
from uuid import UUID

from jinja2 import Environment, PackageLoader, StrictUndefined

from notion_fleet_local.loopback import HttpRequest, HttpResponse
from notion_fleet_sandbox.standin.model import Database, Page, plain
from notion_fleet_sandbox.standin.values import read_value
from notion_fleet_sandbox.standin.workspace import Workspace

_PAGE_PATH = re.compile(r"/p/(?:[\w-]*-)?([0-9a-f]{32})")
_NOTION_ADDRESS = re.compile(r"https://app\.notion\.com" + _PAGE_PATH.pattern)
# Page content is untrusted, so beyond being escaped it may neither run nor load anything.
_HEADERS = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'"}


def show(request: HttpRequest, workspace: Workspace) -> HttpResponse:
    if request.method not in ("GET", "HEAD"):
        return HttpResponse(405, headers={"Allow": "GET, HEAD, POST"})
    if request.path == "/":
        databases = [node for node in workspace.nodes.values() if isinstance(node, Database)]
        live = [database for database in databases if not database.trashed]
        return _html(200, "databases.html", workspace, databases=live)
    match = _PAGE_PATH.fullmatch(request.path)
    node = workspace.nodes.get(str(UUID(match[1]))) if match else None
    if isinstance(node, Page):
        return _html(200, "page.html", workspace, page=node)
    if isinstance(node, Database):
        return _html(200, "databases.html", workspace, databases=[node])
    return _html(404, "missing.html", workspace)


def _html(status: int, template: str, workspace: Workspace, **values: object) -> HttpResponse:
    text = _TEMPLATES.get_template(template).render(nodes=workspace.nodes, **values)
    return HttpResponse.html(status, text, _HEADERS)


def _destination(url: str | None) -> str | None:
    """Gives where a link may lead. Notion's page addresses lead here, where those pages are."""
    if not url or not url.lower().startswith(("http://", "https://")):
        return None
    own = _NOTION_ADDRESS.fullmatch(url)
    return f"/p/{own[1]}" if own else url


_TEMPLATES = Environment(
    loader=PackageLoader("notion_fleet_sandbox.standin"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(plain=plain, destination=_destination, value_of=read_value)
