"""The panels that capabilities offer, and reading them."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from notion_fleet import wiring
from notion_fleet.base.errors import FleetError
from notion_fleet.contract.panel import Panel, PanelContent, PanelRequest, Shortcut, Values
from notion_fleet.views.dashboard.view import PageRequest

AT_ONCE = 4  # This many reads run side by side.


@dataclass(frozen=True)
class OfferedPanel:
    panel: Panel
    template: str  # This is its path in the package.


PANELS = [
    OfferedPanel(panel, "/".join([*part.__name__.split(".")[1:-1], panel.template]))
    for part in wiring.parts("dashboard_panel")
    for panel in part.PANELS
]


@dataclass(frozen=True)
class ReadPanel(OfferedPanel):
    content: PanelContent
    error: str | None = None


def read_panels(
    request: PageRequest, agent_name: str | None = None, offered: Sequence[OfferedPanel] = PANELS
) -> Values:
    """Gives `panels`, with those that raise an alarm first, and `shortcuts`."""

    def read(each: OfferedPanel) -> ReadPanel | Shortcut | None:
        panel, limit = each.panel, request.limit(each.panel.name)
        try:
            content = panel.gather(PanelRequest(request.ask, request.invocation, agent_name, limit))
        except FleetError as error:
            # The page says so at the top, and still shows the other panels.
            return ReadPanel(panel, each.template, PanelContent({}, needs_person=True), str(error))
        return (
            ReadPanel(panel, each.template, content)
            if isinstance(content, PanelContent)
            else content
        )

    with ThreadPoolExecutor(AT_ONCE) as pool:
        found = list(pool.map(read, offered))
    panels = [each for each in found if isinstance(each, ReadPanel)]
    return {
        "panels": sorted(panels, key=lambda each: not each.content.alarm),
        "shortcuts": [each for each in found if isinstance(each, Shortcut)],
    }
