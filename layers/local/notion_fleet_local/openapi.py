"""OpenAPI 3.1, from the workers' own models."""

from importlib.metadata import version
from typing import Any, Literal

from pydantic import Field
from pydantic.json_schema import GenerateJsonSchema

from notion_fleet.contract.catalog import WORKERS
from notion_fleet.contract.worker import Output, Queueable, Worker

Json = dict[str, Any]

_FAILURES = {
    400: "Not JSON, or invalid. Nothing was written.",
    401: "No key, or the key of an agent that has left the fleet.",
    403: "A wrong or revoked key, or one without this right.",
    409: "The fleet lacks something that only the operator can add.",
    413: "The body is over 256 KiB.",
    429: "Throttled by API Gateway. Safe to send again.",
    500: "A fault, or AWS denies a right. The operator gets an alarm.",
    503: "Could not be saved. Safe to send again.",
}
_ALSO_FROM_THE_GATEWAY = (401, 403, 413, 429, 500, 503)


class Failure(Output):
    success: Literal[False]
    error: str = Field(description="What is wrong, and how to mend it.")


class GatewayFailure(Output):
    """An error that API Gateway sends before a worker is reached."""

    message: str


class _WithoutTitles(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def openapi_document(server_url: str | None = None) -> Json:
    schemas = {model.__name__: model.model_json_schema() for model in (Failure, GatewayFailure)}
    paths = {f"/{name}": {"post": _operation(each, schemas)} for name, each in WORKERS.items()}
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "notion-fleet",
            "version": version("notion-fleet"),
            "description": (
                "Requests are shown in their clean form. The workers also take null for an "
                "optional field, JSON inside strings, and choices in any case."
            ),
        },
        **({"servers": [{"url": server_url}]} if server_url else {}),
        "security": [{"key": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
            "schemas": schemas,
        },
    }


def _operation(worker: Worker, schemas: Json) -> Json:
    request = _component(worker, "Request", schemas)
    reply = _component(worker, "Reply", schemas)
    responses = {"200": {"description": "Done.", **_content(reply)}}
    if issubclass(worker.reply, Queueable):
        responses["202"] = {"description": "Saved; Notion gets it later.", **_content(reply)}
    for status, meaning in _FAILURES.items():
        schema = _ref("Failure")
        if status in _ALSO_FROM_THE_GATEWAY:
            schema = {"anyOf": [schema, _ref("GatewayFailure")]}
        responses[str(status)] = {"description": meaning, **_content(schema)}
    return {
        "operationId": worker.name,
        "description": worker.description,
        "tags": ["agents" if worker.for_agents else "operator"],
        "requestBody": {"required": True, **_content(request)},
        "responses": responses,
    }


def _component(worker: Worker, side: Literal["Request", "Reply"], schemas: Json) -> Json:
    """Every worker calls its models Request and Reply, so the worker's name goes before them."""
    name = worker.name.title().replace("-", "") + side
    schema = (worker.request if side == "Request" else worker.reply).model_json_schema(
        ref_template=f"#/components/schemas/{name}{{model}}",
        schema_generator=_WithoutTitles,
        mode="validation" if side == "Request" else "serialization",
    )
    schemas.update({f"{name}{part}": each for part, each in schema.pop("$defs", {}).items()})
    schemas[name] = {**schema, "title": name}
    return _ref(name)


def _ref(name: str) -> Json:
    return {"$ref": f"#/components/schemas/{name}"}


def _content(schema: Json) -> Json:
    return {"content": {"application/json": {"schema": schema}}}
