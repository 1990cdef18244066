"""Each worker's fields in words, for `notion-fleet call <worker> --help` and docs/workers.md."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from pydantic import BaseModel

from notion_fleet.contract.catalog import WORKERS
from notion_fleet.contract.worker import Worker

Json = dict[str, Any]

_IN_EVERY_REPLY = ("success", "warnings")
_PREFACE = """# Workers

Generated from the workers' models by `make docs`. [The API](api.md) has what they share.
Every reply also has `success` and `warnings`. A `?` marks a request field that
can be left out, or a reply field that can be null.
"""


class FieldLine(NamedTuple):
    path: str
    type: str
    description: str


def request_fields(worker: Worker) -> list[FieldLine]:
    return _fields_of(worker.request, is_request=True)


def markdown() -> str:
    return "\n".join([_PREFACE, *(_section(WORKERS[name]) for name in sorted(WORKERS))])


def _section(worker: Worker) -> str:
    reply = [f for f in _fields_of(worker.reply, is_request=False) if f.path not in _IN_EVERY_REPLY]
    who = "Any key" if worker.for_agents else "Operator's key"
    facts = f"{who}{'; read-only' if worker.read_only else ''}."
    tables = filter(None, (_table("Request", request_fields(worker)), _table("Reply", reply)))
    return "\n".join([f"## {worker.name}\n", f"{worker.description} {facts}\n", *tables])


def _table(title: str, fields: list[FieldLine]) -> str:
    rows = "".join(f"| `{f.path}` | {f.type} | {f.description} |\n" for f in fields)
    return rows and f"| {title} | Type | |\n|---|---|---|\n{rows}"


def _fields_of(model: type[BaseModel], *, is_request: bool) -> list[FieldLine]:
    schema = model.model_json_schema(mode="validation" if is_request else "serialization")
    return list(_walk(schema, schema.get("$defs", {}), "", is_request))


def _walk(schema: Json, definitions: Json, prefix: str, is_request: bool) -> Iterator[FieldLine]:
    for name, field in schema["properties"].items():
        choices = [c for c in field.get("anyOf", [field]) if c.get("type") != "null"]
        is_list = "items" in choices[0]
        inner = choices[0]["items"] if is_list else choices[0]
        inner = definitions.get(inner.get("$ref", "").rpartition("/")[2], inner)
        optional = name not in schema.get("required", []) if is_request else "anyOf" in field
        path = f"{prefix}{name}{'[]' if is_list else ''}"
        yield FieldLine(path + "?" * optional, _type(inner), field.get("description", ""))
        if "properties" in inner:
            yield from _walk(inner, definitions, f"{path}.", is_request)


def _type(schema: Json) -> str:
    if "enum" in schema:
        return ", ".join(f"`{choice}`" for choice in schema["enum"])
    return str(schema.get("format") or schema.get("type", "any JSON"))


if __name__ == "__main__":
    print(markdown(), end="")
