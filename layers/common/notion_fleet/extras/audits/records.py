"""The last applied audit, by which a repeat is recognised."""

from notion_fleet.base.store.record import Record


class LastAudit(Record):
    pk, sk = "AUDITS", "LAST#{client_id}#{agent_id}"
    agent_id: str
    client_id: str | None  # This is set if the audit covered one client only.
    outcome: str  # This fingerprint of the findings is not affected by the audit's own changes.
    identity: str  # This identifies the audit's digest.
    made_id: str | None = None  # This is the id of the report's `Made`, if it had one.
