from pydantic import Field

from notion_fleet.base.store.record import Record
from notion_fleet.monitor.metrics.rules.baseline import Baseline
from notion_fleet.monitor.runs.rules.runs import RunKey


class StoredBaselines(Record):
    """This is all that is read to judge an agent's metrics, however long its history is."""

    pk, sk, format = "BASELINES", "{agent_id}", 2
    agent_id: str
    by_digest_type: dict[str, Baseline] = Field(default_factory=dict)
    # The last run can still get a report, and is then judged again from how things stood before.
    last_run: RunKey | None = None
    before_last_run: Baseline | None = None
    links_can_be_read: bool = False  # One of its links to a task has led to a page.
    has_told_unreadable: bool = False  # An alert has said that `writes_to` is out of reach.
