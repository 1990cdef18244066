"""write-agent-digest: every accepted digest is one whole page, and one run."""

import math
from dataclasses import dataclass, field
from functools import partial

from notion_fleet.monitor.runs.records import StoredRun
from notion_fleet.outbox.records import DeliveryRecord, KnownPage
from notion_fleet.outbox.rules import LINKS, MENTION, left_out_warning
from tests.simulation.world import START
from tests.support import bodies

AGENTS = ("GitHub Insyncerator", "Inbox Manager")
_MENTION = "@Robin Example"
_NO_SUCH_PAGE = "0" * 31 + "1"


@dataclass
class Sent:
    body: dict
    first_sent: float
    accepted_by: float = math.inf  # when a reply first said so
    page_ids: set = field(default_factory=set)

    @property
    def is_failure(self):
        return self.body["status_value"] != "complete"


class Digests:
    def __init__(self, world):
        self.world, self.sent = world, []

    def operations(self):
        return {self.write: 4, self.write_many_times_at_once: 1, self.resend: 2, self.click: 2}

    def write(self):
        self._send(self._new())

    def write_many_times_at_once(self):
        self.world.at_once([partial(self._send, self._new())] * self.world.random.randint(2, 4))

    def resend(self):
        if self.sent:
            self._send(self.world.random.choice(self.sent[-6:]))

    def click(self):
        """A click below the last block of a page leaves an empty one."""
        if rows := self.world.rows("docs")[-3:]:
            page_id = self.world.random.choice(rows)["id"]
            empty = {"children": [{"paragraph": {"rich_text": []}}]}
            self.world.by_hand("PATCH", f"blocks/{page_id}/children", empty)

    def verify(self):
        expect = self.world.expect
        pages = {
            row["id"].replace("-", ""): self.world.lines(row["id"])
            for row in self.world.rows("docs")
            if row["created_by"]["id"] != self.world.notion.person_id
        }
        written = 0
        for sent in self.sent:
            name = sent.body["summary"]
            its = {page_id for page_id, lines in pages.items() if name in lines}
            least = 1 if sent.accepted_by < math.inf else 0
            expect(least <= len(its) <= 1, f"digest {name} is on {len(its)} pages")
            expect(sent.page_ids <= its, f"digest {name} was answered with another's page")
            for page_id in its:
                expect(self._is_whole(sent, page_id, pages[page_id]), f"digest {name} is not whole")
            written += len(its)
        expect(written == len(pages), f"{len(pages) - written} pages are no digest's")
        expect(self._runs() == written, f"{self._runs()} runs are on record for {written} pages")
        self.world.tally["digests verified"] += written

    def _new(self):
        """All runs of an agent share a title and a run time, and many their first 100 blocks."""
        pick = self.world.random.choice
        flags = [f"Item {n % 70}" for n in range(pick([0, 0, 1, 3, 3, 86, 130, 230]))]
        body = bodies.digest(self.world.fleet.find(pick(AGENTS)), START) | {
            "status_value": pick(["complete", "complete", "failed"]),
            "summary": f"Run {len(self.sent)}.",
            "flagged_items": bodies.flagged(*flags),
            "client_relation_ids": pick([[], [], [], [_NO_SUCH_PAGE]]),
        }
        self.sent.append(Sent(body, self.world.clock.monotonic()))
        return self.sent[-1]

    def _send(self, sent):
        if reply := self.world.post("write-agent-digest", sent.body):
            sent.accepted_by = min(sent.accepted_by, self.world.clock.monotonic())
            sent.page_ids |= {reply["page_id"]} - {None}

    def _is_whole(self, sent, page_id, lines):
        """After Notion refused a write, only what the receipt owns up to may be left out."""
        store = self.world.sandbox.operator.store(10)
        known = store.get(KnownPage.at(page_id))
        parcel = known and known.delivery_id and store.get(DeliveryRecord.at(known.delivery_id))
        warnings = parcel.receipt.warnings if parcel and parcel.receipt else ()
        expected = _lines(sent)
        if left_out_warning(LINKS, {}) in warnings:
            lines = [line.removesuffix(f" {bodies.TASK_URL}") for line in lines]
        if left_out_warning(MENTION, {}) in warnings:
            expected.remove(_MENTION)
        return lines == expected

    def _runs(self):
        store = self.world.sandbox.operator.store(10)
        histories = (store.query(StoredRun.of(self.world.fleet.find(a).id)) for a in AGENTS)
        return sum(
            r.source == "digest" for runs in histories for each in runs for r in each.run.reports
        )


def _lines(sent):
    flags = [f"{each['description']} — Task" for each in sent.body["flagged_items"]]
    return [
        "Sync Status: ❌ Failed" if sent.is_failure else "Sync Status: ✅ Complete",
        *([] if flags or sent.is_failure else ["Heartbeat: no actionable items"]),
        "Run Time: 2027-01-13 17:40 (America/Chicago)",
        *("Scope: All repositories", "Input versions: None"),
        *("Flagged Items", *(flags or ["None."])),
        *("Actions Taken", "No Tasks Created"),
        *("Routing / Linking Summary", sent.body["summary"]),
        *("Unclassified / Needs Review", "None."),
        *("Escalations / Hand-offs", "None."),
        _MENTION,
    ]
