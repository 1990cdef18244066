"""A fleet.toml as a document that can be changed without losing its comments."""

import re
from collections.abc import Mapping, MutableMapping
from typing import Any

import tomlkit
from tomlkit.items import AoT, Table

from notion_fleet.base.text import fold

Entry = Mapping[str, Any]  # An entry holds the keys of one [[agents]] table.

_STAMP = "# Pulled after edit {}-{}. Keep this line: it tells `apply` what this copy has seen.\n"
_STAMP_LINE = re.compile(r"^# Pulled after edit (\w+)-(\d{1,12})\b.*\n?", re.MULTILINE)


class FleetDocument:
    def __init__(self, text: str) -> None:
        self._document = tomlkit.parse(text.replace("\r\n", "\n"))

    @property
    def text(self) -> str:
        return tomlkit.dumps(self._document)

    def entry(self, name: str) -> dict[str, Any] | None:
        index = self._index(name)
        return None if index is None else dict(self._agents[index].unwrap())

    def put(self, name: str, entry: Entry | None) -> None:
        """Replaces the entry that has this name, or adds one. None removes it."""
        index = self._index(name)
        if entry is None:
            if index is not None:
                self._remove(index)
        elif index is not None:
            _make_equal(self._agents[index], entry)
        elif self._agents and not isinstance(self._agents, AoT):
            # The file has the inline form, agents = [{…}].
            self._agents.append(_inline(entry))
        else:
            if not self._agents:
                self._document.pop("agents", None)
            table = tomlkit.dumps({key: _inline(value) for key, value in entry.items()})
            self._document = tomlkit.parse(f"{self.text.rstrip()}\n\n[[agents]]\n{table}")

    def make_equal_to(self, other: "FleetDocument") -> None:
        """Takes all of the other's settings and agents. Lines that already agree are untouched."""
        wanted = other._document.unwrap()
        unmatched = {fold(entry["name"]): entry for entry in wanted.pop("agents", ())}
        _make_equal(self._document, wanted, but="agents")
        old_names = {fold(a): n for n, entry in unmatched.items() for a in aliases_in(entry)}
        own_names = [str(table["name"]) for table in self._agents]
        for name in sorted(own_names, key=lambda name: fold(name) not in unmatched):
            self.put(name, unmatched.pop(old_names.get(fold(name), fold(name)), None))
        for entry in unmatched.values():
            self.put(entry["name"], entry)

    @property
    def _agents(self) -> Any:
        return self._document.get("agents", [])

    def _index(self, name: str) -> int | None:
        names = [fold(table["name"]) for table in self._agents]
        return names.index(fold(name)) if fold(name) in names else None

    def _remove(self, index: int) -> None:
        """TOML gives a table the comments after its last key, but they are about what follows."""
        table = self._agents[index]
        if not isinstance(table, Table):
            del self._agents[index]
            return
        following: list[str] = []
        for key, item in table.value.body:
            following = [] if key else [*following, item.as_string()]
        if not any(line.strip() for line in following):
            del self._agents[index]
            return
        marker = "removed-entry"
        table.clear()
        table.value.body.clear()
        table.add(tomlkit.comment(marker))
        header = re.compile(rf"^[^\n]*\n# {marker}\n", re.MULTILINE)
        self._document = tomlkit.parse(header.sub(lambda _: "".join(following), self.text))


def aliases_in(entry: Entry) -> list[str]:
    aliases = entry.get("aliases", [])
    return [aliases] if isinstance(aliases, str) else list(aliases)


def last_edit_seen_by(text: str, series: str) -> int:
    stamp = _STAMP_LINE.search(text)
    return int(stamp[2]) if stamp and stamp[1] == series else 0


def stamped(text: str, series: str, last_edit: int) -> str:
    return (_STAMP.format(series, last_edit) if series else "") + _STAMP_LINE.sub("", text)


def as_toml(value: object) -> str:
    return str(tomlkit.item(_inline(value)).as_string())


def _make_equal(table: MutableMapping[str, Any], wanted: Entry, but: str = "") -> None:
    for key in [key for key in table if key not in wanted and key != but]:
        del table[key]
    for key, value in wanted.items():
        present = table.get(key)
        if isinstance(present, MutableMapping) and isinstance(value, Mapping):
            _make_equal(present, value)
        elif present != value:
            is_section = isinstance(table, tomlkit.TOMLDocument) and isinstance(value, Mapping)
            table[key] = value if is_section else _inline(value)


def _inline(value: Any) -> Any:
    """A table inside an entry stays on its line, so that it cannot swallow the keys after it."""
    if isinstance(value, Mapping):
        table = tomlkit.inline_table()
        table.update({key: _inline(each) for key, each in value.items()})
        return table
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(map(_inline, value))
        return array
    return value
