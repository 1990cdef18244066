"""Field types that several workers take."""

import json
from enum import Enum, auto
from typing import Annotated, Any, get_args

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo

from notion_fleet.base.links import is_url, notion_id
from notion_fleet.base.masking import masked
from notion_fleet.base.text import bare, is_blank, quoted
from notion_fleet.contract.json_input import unquoted


def loosely(choices: Any) -> BeforeValidator:
    """Reads a Literal's values whatever their case, spacing and emoji."""
    by_bare = {bare(choice): choice for choice in get_args(choices)}
    return BeforeValidator(
        lambda sent: by_bare.get(bare(sent), sent) if type(sent) is str else sent
    )


def warn(info: ValidationInfo, warning: str) -> None:
    if isinstance(info.context, list):
        info.context.append(f"{info.field_name}: {warning}")


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be empty")
    return text.strip()


def _link(text: str, info: ValidationInfo) -> str:
    text = text.strip()
    if text and not is_url(text):
        warn(info, f"{quoted(text)} is no http(s) URL, so it was kept as text.")
    return text


def _as_texts(sent: object) -> list[str]:
    """Turns any value into text, so that a wrong id gets a warning and not a 400."""
    items = sent if isinstance(sent, list) else [sent]
    return [each if isinstance(each, str) else json.dumps(each) for each in items]


def _page_ids(sent: list[str], info: ValidationInfo) -> list[str]:
    found = {text: notion_id(text) for text in sent if text.strip()}
    for text in (text for text, page_id in found.items() if page_id is None):
        warn(info, f"{quoted(text)} is no page id or link, so it was left out.")
    return list(dict.fromkeys(filter(None, found.values())))


def _without_blanks(sent: object, info: ValidationInfo) -> object:
    """Models fill a list that should be empty with one item whose texts are all empty."""
    if not isinstance(sent, list):
        return sent
    kept = [each for each in sent if not _says_nothing(unquoted(each, []))]
    if len(kept) < len(sent):
        warn(info, "what was blank was left out. Send [] for no items.")
    return kept


def _says_nothing(item: object) -> bool:
    values = item.values() if isinstance(item, dict) else ()
    texts = [each for each in values if each is not None and not isinstance(each, bool)]
    return bool(texts) and all(isinstance(each, str) and is_blank(each) for each in texts)


class Listing(Enum):
    """Marks a field that an agent's tool list leaves out or narrows. It can still be sent."""

    SETTLED_BY_KEY = auto()
    OWN_DIGEST_TYPE = auto()  # It is listed only if the agent has several digest types.
    OLDER_NAME = auto()
    SELDOM_NEEDED = auto()  # Its default is right for nearly every run.
    FOR_CLIENT_WORK = auto()  # It is not listed for a personal agent.
    FOR_UPSTREAM = auto()  # It is listed only if the agent depends on another.


NoBlanks = BeforeValidator(_without_blanks)
Masked = AfterValidator(masked)
Prose = Annotated[str, Masked]  # A model may quote a credential in its own words.
Text = Annotated[str, AfterValidator(_not_blank)]
AgentName = Annotated[str, Field(max_length=200), AfterValidator(_not_blank)]
OwnName = Annotated[
    str,
    Field(max_length=200, description="Whose work this is. Default: the key's agent."),
    Listing.SETTLED_BY_KEY,
]
Link = Annotated[str, AfterValidator(_link)]
PageIds = Annotated[list[str], BeforeValidator(_as_texts), AfterValidator(_page_ids)]
RelationIds = Annotated[PageIds, Listing.FOR_CLIENT_WORK]
Hours = Annotated[float, Field(ge=0, le=1_000_000)]
