"""What one applied audit leaves for the next."""

from notion_fleet.base.store.record import Record


class LastAudit(Record):
    pk, sk = "AUDITS", "LAST#{client_id}#{agent_id}"
    agent_id: str
    client_id: str | None  # the one that it was narrowed to
    outcome: str  # a fingerprint of what it found, which its own changes leave as it is
    identity: str  # of its digest
    made_id: str | None = None  # of the changes that its worker made itself
