"""Reading untrusted JSON, with refusals that name the offending path as Notion's do."""

import json
import math
import re
from collections.abc import Collection
from typing import Any, NoReturn
from uuid import UUID

from notion_fleet_sandbox.standin.errors import Refusal, invalid

MAX_BODY_BYTES = 500_000
MAX_ITEMS = 100
MAX_TEXT = 2000

_ID = re.compile(r"[0-9a-f]{32}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_ABSOLUTE_URL = re.compile(r"https?://[^\s/?#]+\S*|(?!https?:)[a-z][a-z0-9+.-]*:\S+", re.IGNORECASE)
_ABSENT = object()


def decode_body(raw: bytes) -> Any:
    """Gives the JSON in a request's body, or None if there is no body."""
    if len(raw) > MAX_BODY_BYTES:
        raise Refusal(413, "validation_error", "Request body too large.")
    try:
        return json.loads(raw, parse_constant=_refuse_constant) if raw else None
    except (ValueError, RecursionError):
        raise Refusal(400, "invalid_json", "Error parsing JSON body.") from None


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


class Field:
    """A value and its place in the request. Each reader returns the value or refuses it."""

    __slots__ = ("path", "value")

    def __init__(self, value: Any, path: str) -> None:
        self.value = value
        self.path = path

    @property
    def present(self) -> bool:
        """An explicit null counts as present, since Notion tells it from a missing key."""
        return self.value is not _ABSENT

    @property
    def filled(self) -> bool:
        return self.value is not _ABSENT and self.value is not None

    def __getitem__(self, key: str) -> "Field":
        return Field(self._object().get(key, _ABSENT), f"{self.path}.{key}")

    def entries(self) -> list[tuple[str, "Field"]]:
        return [(key, self[key]) for key in self._object()]

    def only(self, *keys: str) -> None:
        for key in self._object():
            if key not in keys:
                self[key].refuse("not present")

    def variant(self, kinds: Collection[str], *other_keys: str) -> tuple[str, "Field"]:
        """Read `{type?: kind, <kind>: ...}`, the shape of most things in Notion."""
        kind = next((key for key in self._object() if key in kinds), None)
        if kind is None:
            self.refuse(f"an object with one of the keys {', '.join(kinds)}")
        self.only(kind, "type", *other_keys)
        if self.value.get("type", kind) != kind:
            self["type"].refuse(f'`"{kind}"`')
        return kind, self[kind]

    def array(self) -> list["Field"]:
        if not isinstance(self.value, list):
            self.refuse("an array")
        self._limit_length(len(self.value), MAX_ITEMS)
        return [Field(item, f"{self.path}[{index}]") for index, item in enumerate(self.value)]

    def string(self, limit: int = MAX_TEXT) -> str:
        if not isinstance(self.value, str):
            self.refuse("a string")
        # Notion measures as JavaScript does, in UTF-16 units: most emoji count twice.
        self._limit_length(len(self.value.encode("utf-16-le", "surrogatepass")) // 2, limit)
        return self.value

    def choice(self, choices: Collection[str], default: str | None = None) -> str:
        if default is not None and not self.present:
            return default
        if not isinstance(self.value, str) or self.value not in choices:
            self.refuse(f"one of {', '.join(choices)}")
        return self.value

    def boolean(self, default: bool | None = None) -> bool:
        if default is not None and not self.present:
            return default
        if not isinstance(self.value, bool):
            self.refuse("a boolean")
        return self.value

    def number(self) -> float:
        is_number = isinstance(self.value, int | float) and not isinstance(self.value, bool)
        if not is_number or abs(self.value) == math.inf:
            self.refuse("a number")
        number: float = self.value
        return number

    def integer(self, low: int, high: int) -> int:
        if type(self.value) is not int or not low <= self.value <= high:
            self.refuse(f"an integer from {low} to {high}")
        return self.value

    def id(self) -> str:
        """Gives an id in its dashed form, whether or not it was sent with dashes."""
        if not isinstance(self.value, str) or not _ID.fullmatch(self.value):
            self.refuse("a valid uuid")
        return str(UUID(self.value))

    def link(self) -> str:
        url = self.string()
        if not _ABSOLUTE_URL.fullmatch(url):
            raise invalid("Invalid URL for link.")
        return url

    def refuse(self, expectation: str) -> NoReturn:
        found = json.dumps(self.value, ensure_ascii=False)[:100] if self.present else "undefined"
        part = self.path.partition(".")[0]
        raise invalid(
            f"{part} failed validation: {self.path} should be {expectation}, instead was `{found}`."
        )

    def _object(self) -> dict[str, Any]:
        if not isinstance(self.value, dict):
            self.refuse("an object")
        return self.value

    def _limit_length(self, length: int, limit: int) -> None:
        if length > limit:
            Field(length, f"{self.path}.length").refuse(f"≤ `{limit}`")
