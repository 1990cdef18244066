"""The databases of databases.toml. Code names a column by its role, never by its title."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

DatabaseName = Literal[
    "docs",
    "home_docs",
    "tasks",
    "agent_registry",
    "reviews",
    "label_registry",
    "clients",
    "projects",
    "time_log",
    "github_items",
]
DigestDatabase = Literal["docs", "home_docs"]


@dataclass(frozen=True)
class ColumnLayout:
    names: list[str]
    type: str
    options: list[str] | None = None
    also: list[str] | None = None
    to: DatabaseName | None = None


@dataclass(frozen=True)
class Layout:
    name: DatabaseName
    title: str
    required: bool
    columns: dict[str, ColumnLayout]

    @property
    def variable(self) -> str:
        return f"{self.name.upper()}_DATABASE_ID"


class WorkspaceNames(Protocol):
    """The names that fleet.toml gives to one workspace's databases, columns and options."""

    @property
    def databases(self) -> Mapping[DatabaseName, str]: ...
    @property
    def columns(self) -> Mapping[DatabaseName, Mapping[str, str]]: ...
    @property
    def options(self) -> Mapping[DatabaseName, Mapping[str, str]]: ...


def _load() -> dict[DatabaseName, Layout]:
    tables = tomllib.loads(Path(__file__).with_name("databases.toml").read_text("utf-8"))
    layouts = (
        Layout(
            name,  # type: ignore[arg-type]  # a test holds the file to DatabaseName
            table["title"],
            table.get("required", False),
            {role: ColumnLayout(**column) for role, column in table["columns"].items()},
        )
        for name, table in tables.items()
    )
    return {layout.name: layout for layout in layouts}


LAYOUTS = _load()
