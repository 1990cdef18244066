"""Whether a column knows the options that a rule looks for. If not, the rule finds nothing."""

from collections.abc import Sequence

from notion_fleet.base.text import bare, quoted
from notion_fleet.notion.layouts import Layout
from notion_fleet.notion.rows import Row


def any_among(wanted: Sequence[str], options: Sequence[str]) -> bool:
    return not set(map(bare, wanted)).isdisjoint(map(bare, options))


def why_unknown(
    layout: Layout, role: str, wanted: Sequence[str], options: Sequence[str], rows: Sequence[Row]
) -> str | None:
    if not (wanted and options):
        return None
    if any_among(wanted, options) and not _is_bypassed(layout, role, wanted, rows):
        return None
    return (
        f"the {layout.title} database does not use the {role} {' or '.join(map(quoted, wanted))}; "
        f'map it under [options.{layout.name}] in fleet.toml, as {quoted(wanted[0])} = "its name"'
    )


def _is_bypassed(layout: Layout, role: str, wanted: Sequence[str], rows: Sequence[Row]) -> bool:
    """Says whether the usual options, which `init` made, are unused while the rows use others."""
    usual = layout.columns[role].options
    if not usual or role == "category":  # Users choose their own categories.
        return False
    filled = [row for row in rows if row.text(role)]
    return bool(filled) and not any(
        (role == "status" and row.is_done) or row.has(role, option)
        for row in filled
        for option in (*usual, *wanted)
    )
