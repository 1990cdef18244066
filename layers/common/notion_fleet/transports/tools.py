"""Workers as an agent's tools: which ones a key lists, and their schemas."""

from collections.abc import Iterator
from typing import Any, get_args

from pydantic import BaseModel

from notion_fleet.contract.catalog import WORKERS
from notion_fleet.contract.fields import Listing
from notion_fleet.contract.worker import Worker
from notion_fleet.fleet.model import Agent

Schema = dict[str, Any]


def tools_for(agent: Agent | None) -> list[Worker]:
    """An agent pays for every tool that it is shown, so it is not shown other agents' work."""
    if agent is None:
        return list(WORKERS.values())
    usable = [worker for worker in WORKERS.values() if worker.for_agents]
    if agent.tools is not None:
        return [worker for worker in usable if worker.name in agent.tools]
    return [worker for worker in usable if not worker.does_a_run or worker.name == agent.worker]


def input_schema(worker: Worker, agent: Agent | None = None) -> Schema:
    """A model pays for every character, so the schema has no references, bounds or defaults.

    What is left out can still be sent, and so can null for what is optional.
    """
    whole = worker.request.model_json_schema()
    definitions = whole.get("$defs", {})
    for model in dict.fromkeys(_models_in(worker.request)):
        properties = definitions.get(model.__name__, whole)["properties"]
        for name, field in model.model_fields.items():
            marks = [each for each in field.metadata if isinstance(each, Listing)]
            if not all(_is_listed(mark, agent) for mark in marks):
                del properties[name]
            elif agent and Listing.OWN_DIGEST_TYPE in marks:
                properties[name] = {"type": "string", "enum": list(agent.digest_types)}
    return _narrowed(whole, definitions)


def _is_listed(mark: Listing, agent: Agent | None) -> bool:
    if agent is None:
        return mark is not Listing.OLDER_NAME
    listed_if = {
        Listing.OWN_DIGEST_TYPE: len(agent.digest_types) > 1,
        Listing.FOR_CLIENT_WORK: not agent.is_personal,
        Listing.FOR_UPSTREAM: bool(agent.depends_on),
    }
    return listed_if.get(mark, False)


def _models_in(annotation: object) -> Iterator[type[BaseModel]]:
    inner = get_args(annotation)
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
        inner = tuple(field.annotation for field in annotation.model_fields.values())
    for each in inner:
        yield from _models_in(each)


def _narrowed(schema: Schema, definitions: dict[str, Schema]) -> Schema:
    described = {"description": schema["description"]} if "description" in schema else {}
    if "$ref" in schema:
        return _narrowed(definitions[schema["$ref"].rpartition("/")[2]], definitions) | described
    if "anyOf" in schema:
        choices = [_narrowed(c, definitions) for c in schema["anyOf"] if c.get("type") != "null"]
        return ({"anyOf": choices} if choices[1:] else choices[0]) | described
    if "properties" in schema:
        properties = {k: _narrowed(each, definitions) for k, each in schema["properties"].items()}
        required = {"required": schema["required"]} if "required" in schema else {}
        return {"type": "object", "properties": properties, **required}
    if isinstance(values := schema.get("additionalProperties"), dict) and "type" in values:
        # Some clients take only objects with fixed keys, and those can send the pairs as text.
        return {"anyOf": [{"type": "object"}, {"type": "string"}], **described}
    if "items" in schema:
        return {"type": "array", "items": _narrowed(schema["items"], definitions), **described}
    # Not every client can take "any JSON", and the workers read JSON from a string.
    options = {"enum": schema["enum"]} if "enum" in schema else {}
    return {"type": schema.get("type", "string"), **options, **described}
