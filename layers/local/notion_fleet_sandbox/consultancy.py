"""A small consultancy's workspace, with a fault for every audit rule and a near miss beside it.

The companies are invented. Every date is placed by the sandbox's clock.
"""

from datetime import date, datetime, timedelta
from itertools import cycle

from notion_fleet.base.times import day_of
from notion_fleet.notion.content import PageRef
from notion_fleet.notion.rows import Cell
from notion_fleet_sandbox.rows import RowMaker
from notion_fleet_sandbox.sandbox import Sandbox

_RATE = 150
_SITTING_HOURS = 4


def seed_consultancy(sandbox: Sandbox) -> None:
    consultancy = _Consultancy(sandbox)
    consultancy.add_tasks()
    consultancy.add_time_log()
    consultancy.add_github_items()
    consultancy.add_docs()


class _Consultancy:
    def __init__(self, sandbox: Sandbox) -> None:
        self.add = add = RowMaker(sandbox)
        self.now = sandbox.clock.now()
        self.today = day_of(self.now, sandbox.operator.begin(10).fleet.tz)

        def client(name: str, retainer: float | None, status: str = "Active") -> PageRef:
            cells = {"status": status, "retainer_hours": retainer, "health_grade": "🟢 Healthy"}
            return add("clients", name, self.ago(400), **cells)

        def project(name: str, client: PageRef, status: str = "Active") -> PageRef:
            return add("projects", name, self.ago(200), status=status, client=client)

        self.harbor = client("Harbor & Pine Outfitters", 20)  # at risk
        self.lumen = client("Lumen Orchard", 10)  # to be watched
        self.quill = client("Quillfeather Press", 20)  # healthy
        self.tidewater = client("Tidewater Kayak Tours", None)  # too little is known to grade it
        mill = client("Old Mill Bakery", None, "Former")

        self.storefront = project("Storefront rebuild", self.harbor)
        self.harvest = project("Harvest dashboard", self.lumen)
        self.portal = project("Author portal", self.quill)
        project("Booking widget", self.tidewater)  # undocumented_project
        project("Online ordering", mill, "Done")  # has no docs either, but is over

    def ago(self, days: float) -> datetime:
        return self.now - timedelta(days=days)

    def add_tasks(self) -> None:
        def task(
            name: str, due_in: int | None, status: str = "Not started", **cells: Cell | PageRef
        ) -> PageRef:
            due = None if due_in is None else str(self.today + timedelta(days=due_in))
            return self.add("tasks", name, self.ago(2), status=status, due=due, **cells)

        task("Fix checkout tax rounding", -6, "In progress", client=self.harbor)  # overdue
        task("Migrate gift cards", -1, client=self.harbor)  # overdue
        task("Review the cover proofs page", 0, client=self.quill)  # due today, so not yet
        task("Add frost alerts", 9, client=self.lumen, billable=True)  # billable, but not done
        task("Scope the booking widget", 12, client=self.tidewater)
        task("Export royalty statements", -3, "Done", client=self.quill, billable=True)  # unbilled
        task("Tidy the staging server", -3, "Done", client=self.lumen)  # not billable
        self.billed = task("Import the catalogue", -4, "Done", client=self.harbor, billable=True)
        self.shipped = task("Ship single sign-on", 3, "In progress", client=self.quill)
        self.in_review = task("Speed up product search", 5, "In progress", client=self.harbor)

        task("Book the dentist", 20, category="Medical")
        task("Refill the prescription", -2, category="Medical")  # overdue
        task("File quarterly taxes", 4, category="Financial")
        task("Replace the furnace filter", None, category="Household")
        task("Clean the gutters", 30, category="Household")
        task("Cancel the streaming trial", 1, category="Subscriptions")  # sixth, though soonest

    def add_time_log(self) -> None:
        today, first = self.today, self.today.replace(day=1)
        monday = today - timedelta(days=today.weekday())
        # missing_day, except on a Monday, when the other entries have no other day to go on
        forgotten = monday if today > monday else None
        for day in _days(monday, today):
            if day != forgotten and day.weekday() < 5:
                self._log("Planning and mail", day, 0.5, billable=False, rate=0)

        this_month = [d for d in _days(first, today) if d != forgotten and d.weekday() < 5]
        last_month = _days(first - timedelta(days=20), first - timedelta(days=8))
        for name, client, hours, hours_before in (
            ("Storefront work", self.harbor, 12, 26),  # retainer_100, with the long session
            ("Dashboard work", self.lumen, 8, 9),  # retainer_80
            ("Portal work", self.quill, 8, 17),  # 79%, with the long afternoon
        ):
            self._spread(name, hours, this_month[::-1] or [today], client)
            self._spread(name, hours_before, last_month, client)

        self._log(
            "Catalogue import", today, 8, client=self.harbor, task=self.billed
        )  # long_session
        self._log("Single sign-on", today, 7.75, client=self.quill)
        self._log("Call about a new site", today, 1)  # no_client
        self._log("Widget estimate", today, 1.5, client=self.tidewater, rate=0)  # zero_rate
        self._log("Launch night", monday - timedelta(days=1), 9, client=self.tidewater)  # last week

    def add_github_items(self) -> None:
        shop, farm, press = "harborpine/storefront", "lumen/harvest", "quillfeather/portal"
        links: dict[str, dict[str, Cell | PageRef]] = {
            shop: {"client": self.harbor, "project": self.storefront},
            farm: {"client": self.lumen, "project": self.harvest},
            press: {"client": self.quill, "project": self.portal},
        }

        def item(kind: str, name: str, repo: str, idle: float, **cells: Cell | PageRef) -> None:
            usual = {
                "type": kind,
                "status": "Open",
                "repo": repo,
                "url": f"https://github.example/{repo}",
                "updated": self.ago(idle).isoformat(timespec="seconds"),
                **links.get(repo, {}),
            }
            self.add("github_items", name, self.ago(idle + 3), **(usual | cells))

        item("Repo", shop, shop, 1)
        item("Repo", farm, farm, 5)
        item("Repo", press, press, 0.1)
        item("Repo", "studio/dotfiles", "studio/dotfiles", 30)  # unlinked_repo

        item("PR", "Rework the cart drawer", shop, 7)  # stale_pr
        item("PR", "Index product search", shop, 6, task=self.in_review)
        item("Issue", "Gift cards expire early", shop, 20)  # idle, but no PR
        item("Issue", "Chart legend overlaps", farm, 90, status="Closed")  # archivable
        item("PR", "Upgrade the map tiles", farm, 89, status="Closed")
        item("Issue", "Sensor feed drops at night", farm, 2, client=None, project=None)  # to link
        item("PR", "Add single sign-on", press, 0.1, status="Merged", task=self.shipped)  # to close

    def add_docs(self) -> None:
        add, ago = self.add, self.ago
        add("docs", "Storefront architecture", ago(12), client=self.harbor, project=self.storefront)
        add("docs", "Sensor data dictionary", ago(40), project=self.harvest)  # a project is enough
        add("docs", "Single sign-on runbook", ago(1), client=self.quill, project=self.portal)
        add("docs", "Kickoff notes", ago(9), client=self.tidewater)  # and so is a client
        add("docs", "Pricing ideas", ago(25))  # orphan_doc
        add("docs", "Old onboarding checklist", ago(300), status="Archived")

    def _spread(self, name: str, hours: float, days: list[date], client: PageRef) -> None:
        next_day = cycle(days)
        while hours > 0:
            self._log(name, next(next_day), min(hours, _SITTING_HOURS), client=client)
            hours -= _SITTING_HOURS

    def _log(self, name: str, day: date, hours: float, **cells: Cell | PageRef) -> None:
        cells = {"date": str(day), "hours": hours, "billable": True, "rate": _RATE, **cells}
        self.add("time_log", name, self.ago((self.today - day).days), **cells)


def _days(first: date, last: date) -> list[date]:
    return [first + timedelta(days=n) for n in range((last - first).days + 1)]
