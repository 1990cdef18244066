"""Reading requests, and forgiving the mistakes that models commonly make in them."""

from collections.abc import Mapping
from functools import cache
from types import UnionType
from typing import Annotated, Any, ClassVar, Self, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, model_validator
from pydantic.fields import FieldInfo

from notion_fleet.base.bidi import directions_closed
from notion_fleet.base.errors import InvalidRequest
from notion_fleet.base.text import closest, quoted
from notion_fleet.contract.json_input import unquoted, why_not_json
from notion_fleet.contract.time_input import with_zone_inside

_ERRORS_SHOWN = 8
_UNKNOWN_KEYS_SHOWN = 10


class Input(BaseModel):
    """A request, or an object inside one."""

    model_config = ConfigDict(
        defer_build=True,
        coerce_numbers_to_str=True,
    )

    time_fields: ClassVar[tuple[str, ...]] = ()  # A `timeZone` key applies to these fields.

    @classmethod
    def read(cls, body: object, warnings: list[str]) -> Self:
        if not isinstance(body, dict):
            raise InvalidRequest("The body must be a JSON object, with one key for each field.")
        try:
            return cls.model_validate(body, context=warnings)
        except ValidationError as error:
            errors = error.errors(include_url=False)
            more = [f"And {len(errors) - _ERRORS_SHOWN} more."] if errors[_ERRORS_SHOWN:] else []
            shown = [*map(_describe, errors[:_ERRORS_SHOWN]), *more]
            raise InvalidRequest(" ".join(shown)) from None

    @model_validator(mode="before")
    @classmethod
    def _as_meant(cls, sent: object, info: ValidationInfo) -> object:
        warnings = info.context if isinstance(info.context, list) else []
        sent = unquoted(sent, warnings)
        if not isinstance(sent, dict):
            return sent
        if cls.time_fields:
            field = next((each for each in cls.time_fields if sent.get(each)), cls.time_fields[0])
            sent = with_zone_inside(sent, field)
        fields = {field.alias or name: field for name, field in cls.model_fields.items()}
        for key in (key for key in sent if key not in fields):
            if len(warnings) < _UNKNOWN_KEYS_SHOWN:
                guess = "".join(f" Did you mean {g}?" for g in closest(key, fields, 0.8)[:1])
                warnings.append(f"The unknown key {quoted(key)} was ignored.{guess}")
        meant = {k: _field_as_meant(fields[k], v, warnings) for k, v in sent.items() if k in fields}
        return {k: v for k, v in meant.items() if v is not None or fields[k].is_required()}


def _field_as_meant(field: FieldInfo, value: Any, warnings: list[str]) -> Any:
    annotation: Any = field.annotation
    container, item = _shape(annotation)
    if isinstance(value, str) and not value.strip() and (container or not field.is_required()):
        value = None
    if container:
        value = unquoted(value, warnings)
    if container is not list:
        return _contained(value) if item is str else value
    if value is None:
        return [] if field.is_required() else None
    if item is str and isinstance(value, str | dict):
        value = [value]
    if not isinstance(value, list):
        return value
    return [_contained(each) if item is str else each for each in value if each is not None]


def _contained(value: object) -> object:
    """Closes a text's right-to-left marks, so that they do not affect our words after it."""
    return directions_closed(value) if isinstance(value, str) else value


@cache
def _shape(annotation: Any) -> tuple[type | None, Any]:
    """Gives the container (`list`, `dict` or none) and the type of the value or its items."""
    origin = get_origin(annotation)
    if origin in (Union, UnionType, Annotated):
        return _shape(get_args(annotation)[0])
    if origin is list:
        (item,) = get_args(annotation)
        return list, get_args(item)[0] if get_origin(item) is Annotated else item
    is_model = isinstance(annotation, type) and issubclass(annotation, BaseModel)
    return (dict if is_model or origin is dict else None), annotation


def _describe(error: Mapping[str, Any]) -> str:
    path = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in error["loc"]).lstrip(".")
    if error["type"] == "missing":
        problem = "is required; add it"
    elif error["type"] in ("model_type", "list_type") and (why := why_not_json(error["input"])):
        problem = f"is a string that is not JSON. {why}"
    elif error["type"] == "model_type":
        problem = "should be a JSON object"
    else:
        problem = error["msg"].removeprefix("Value error, ").removeprefix("Input ")
    return f"{path or 'The request'}: {problem}."
