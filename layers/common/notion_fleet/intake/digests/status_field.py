"""A request's `status_value`."""

from typing import Annotated, get_args

from pydantic import BeforeValidator

from notion_fleet.base.text import bare
from notion_fleet.monitor.runs.rules.status import StatusValue, read_status_value

_ALSO_SENT_AS = {"success": "complete", "ok": "complete", "failure": "failed", "error": "failed"}


def _status(sent: object) -> object:
    """Reads it like a status line, so that "❌ Complete" is not a success."""
    by_bare = {bare(value): value for value in get_args(StatusValue)} | _ALSO_SENT_AS
    if isinstance(sent, str) and bare(sent) in by_bare:
        return read_status_value(sent) or by_bare[bare(sent)]
    return sent


Status = Annotated[StatusValue, BeforeValidator(_status)]
