"""The panels that capabilities offer, and reading one."""

from dataclasses import dataclass

from notion_fleet import wiring
from notion_fleet.base.errors import FleetError
from notion_fleet.contract.panel import Panel, PanelContent, PanelRequest

# By template, which stands beside the module.
PANELS: dict[str, Panel] = {
    f"{'/'.join(part.__name__.split('.')[1:])}.html": part.PANEL
    for part in wiring.parts("dashboard_panel")
}


@dataclass(frozen=True)
class ReadPanel:
    panel: Panel
    template: str
    content: PanelContent
    error: str | None = None


def read_panel(template: str, request: PanelRequest) -> ReadPanel | None:
    """One that cannot be read says so at the top of the page, and hides no other."""
    panel = PANELS[template]
    try:
        content = panel.gather(request)
    except FleetError as error:
        return ReadPanel(panel, template, PanelContent({}, needs_person=True), str(error))
    return ReadPanel(panel, template, content) if content else None
