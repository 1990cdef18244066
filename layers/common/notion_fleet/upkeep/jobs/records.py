"""The last slot at which each scheduled job was started."""

from datetime import datetime

from notion_fleet.base.store.record import Record


class Dispatched(Record):
    pk, sk = "JOBS", "{job}"
    job: str
    slot: datetime
    attempts: int
    started_at: datetime
    is_accepted: bool = True  # It is false from the claim of the slot until Lambda has the job.
