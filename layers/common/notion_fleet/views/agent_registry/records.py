"""What each row of the Agent Registry says."""

from notion_fleet.base.store.record import Record


class RegistryRow(Record):
    """An agent's row in the Agent Registry database."""

    pk, sk = "REGISTRY", "{agent_id}"
    agent_id: str
    database_id: str
    page_id: str | None = None
    shown: str = ""  # This is a fingerprint of what the row says.
    is_ticked: bool = False  # This is its Paused box, as it was last written or read.
    is_unsure: bool = False  # We set out to change that box, and have not heard how it went.
    generation: int = 0  # This counts how often its row has been deleted in Notion.

    def lose_page(self) -> None:
        self.page_id, self.shown, self.is_ticked = None, "", False
        self.is_unsure = False
        self.generation += 1
