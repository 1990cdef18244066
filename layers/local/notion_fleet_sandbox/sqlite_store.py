"""What `sandbox --store sqlite` swaps in."""

import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from notion_fleet.base.clock import Deadline
from notion_fleet.base.platform import AwsPlatform
from notion_fleet.base.store.table import Table
from notion_fleet_local.embedded.sqlite import SqliteTable


@dataclass
class AwsWithSqlite(AwsPlatform):
    """The sandbox's AWS, but for the table."""

    database: Table = field(kw_only=True)

    def table(self, deadline: Deadline) -> Table:
        return self.database


@contextmanager
def passing_table() -> Iterator[SqliteTable]:
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(SqliteTable(Path(folder, "fleet.db"), is_temporary=True)) as table,
    ):
        yield table
