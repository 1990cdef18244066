"""A digest's `metrics`, and the `version` of a start or a digest."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, ValidationInfo

from notion_fleet.base.text import clip, one_line
from notion_fleet.contract.fields import warn
from notion_fleet.fleet.metrics import pairs_in, read_metrics


def _metrics(sent: object, info: ValidationInfo) -> dict[str, float]:
    """Models also send the line as it stands on a page, or a list of names and values."""
    pairs: list[tuple[str, object]] = []
    for each in sent if isinstance(sent, list) else [sent]:
        if isinstance(each, dict) and each.keys() == {"name", "value"}:
            pairs.append((str(each["name"]), each["value"]))
        elif isinstance(each, dict):
            pairs += each.items()
        elif isinstance(each, str) and (found := pairs_in(each)):
            pairs += found
        else:
            warn(info, 'it was left out. Send names and numbers, such as {"emails": 12}.')
    return read_metrics(pairs, info.context if isinstance(info.context, list) else [])


Metrics = Annotated[dict[str, float], BeforeValidator(_metrics)]
Version = Annotated[str, AfterValidator(lambda text: clip(one_line(text), 80))]
