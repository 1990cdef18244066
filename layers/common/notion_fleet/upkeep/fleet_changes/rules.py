"""Remembering the edits that pages and pings make, and keeping them when a file is applied."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from notion_fleet.base.text import fingerprint, fold
from notion_fleet.fleet.document import FleetDocument, last_edit_seen_by
from notion_fleet.fleet.model import Agent, Fleet
from notion_fleet.fleet.records import AppliedFleet, Edit, Editor

_EDITS_KEPT = 2000
_VERSIONS_KEPT = 10


def entry_mark(agent: Agent | None) -> str:
    """Defaults are left out, so that a release which adds a setting changes no fingerprint."""
    return fingerprint(agent.model_dump(mode="json", exclude_defaults=True))[:12] if agent else ""


def with_edit(
    edits: Sequence[Edit], number: int, by: Editor, before: Agent | None, name: str
) -> tuple[Edit, ...]:
    """`before` is the agent's entry before this edit, and `name` its name afterwards."""
    old_name = before.name if before else name
    last = next((edit for edit in edits if fold(edit.names[0]) == fold(old_name)), None)
    names = dict.fromkeys([name, old_name, *(last.names if last else ())])
    first, *later = [*(last.earlier_entries if last else ()), entry_mark(before)]
    edit = Edit(
        number=number,
        by=by,
        names=tuple(names)[:_VERSIONS_KEPT],
        earlier_entries=(first, *later[-_VERSIONS_KEPT:]),
    )
    return (*(each for each in edits if each is not last), edit)[-_EDITS_KEPT:]


def awaiting_a_schedule(edits: Sequence[Edit], fleet: Fleet) -> list[str]:
    """Gives the agents that a ping made, and that nobody has edited since."""
    made = (fleet.find(edit.names[0]) for edit in edits if edit.by == "a ping")
    return [agent.name for agent in made if agent and has_only_a_name(agent)]


def has_only_a_name(agent: Agent) -> bool:
    return agent.model_fields_set <= {"name", "digest_types", "identity"}  # The last two are ours.


@dataclass
class Merged:
    text: str
    # Other copies of the file may still lack these.
    edits: list[Edit] = field(default_factory=list)
    # This has a line for each edit that the file lacks.
    kept: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)


def merge(text: str, in_file: Fleet, record: AppliedFleet, stored: Fleet) -> Merged:
    """Adds to the file each edit that it has not seen. In a conflict the file's entry stays."""
    merged, seen = Merged(text), last_edit_seen_by(text, record.edit_series)
    if all(edit.number <= seen for edit in record.edits):
        return Merged(text, list(record.edits))
    document, source = FleetDocument(text), FleetDocument(record.text)
    for edit in record.edits:
        name = edit.names[0]
        ours = stored.find(name)
        theirs = next(filter(None, map(in_file.find, edit.names)), None)
        did = "retired" if ours is None else "changed" if theirs else "added"
        if edit.number <= seen:
            merged.edits.append(edit)
        elif entry_mark(theirs) == entry_mark(ours):
            continue  # Someone has made the same edit in the file, so the file decides again.
        elif entry_mark(theirs) in edit.earlier_entries:
            document.put(theirs.name if theirs else name, source.entry(ours.name) if ours else None)
            merged.edits.append(edit)
            merged.kept.append(f"= {name}: stays as it is, since {edit.by} {did} it")
        else:
            did, also = ("retired" if ours is None else "changed"), "changes" if theirs else "drops"
            merged.conflicts.append(f"{name}: {edit.by} {did} it, and the file {also} it")
    merged.text = document.text
    return merged
