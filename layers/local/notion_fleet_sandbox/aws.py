"""AWS on loopback: moto, one request at a time."""

import copy
import json
import os
import re
import threading
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any
from urllib.parse import parse_qsl

import boto3
from moto.core import responses
from moto.core.utils import method_names_from_class
from moto.dynamodb.models.table import Table
from moto.moto_server.werkzeug_app import create_backend_app
from werkzeug.test import EnvironBuilder, run_wsgi_app

from notion_fleet.base.aws import AwsClients, aws_clients
from notion_fleet_local.loopback import Application, HttpRequest, HttpResponse

REGION = "us-east-1"

_SIGNATURE = re.compile(r"Credential=(?P<caller>[^/]+)/\d+/[^/]+/(?P<service>[^/]+)/")

_moto_app = cache(create_backend_app)  # moto's own dispatcher lists its folders for each call.
# moto's state belongs to the process, and its conditional writes are not atomic across threads.
_ONE_AT_A_TIME = threading.Lock()
_ONE_CLIENT_AT_A_TIME = threading.Lock()  # A boto3 session is not thread-safe.


def _copy_sharing_items(table: Table, _memo: object) -> Table:
    copied = copy.copy(table)
    copied.items = defaultdict(dict, {key: dict(each) for key, each in table.items.items()})
    return copied


# moto copies every item of the table for each action of a transaction, in case it must roll
# back. The store only ever replaces or deletes whole items, so the copies can share them.
Table.__deepcopy__ = _copy_sharing_items  # type: ignore[attr-defined]
# And it lists a handler's methods anew for each call.
vars(responses)["method_names_from_class"] = cache(method_names_from_class)


@dataclass(frozen=True)
class AwsCall:
    caller: str  # This is the function's name, which the sandbox gives it as its access key.
    service: str
    operation: str
    parameters: dict[str, Any]


class LocalAws:
    def __init__(self) -> None:
        self.other_services: dict[str, Application] = {}
        self.published: list[dict[str, str]] = []
        # Sees each call, and a way to pass it on. Tests count calls and inject faults here.
        self.intercept: Callable[[AwsCall, Callable[[], HttpResponse]], HttpResponse] = (
            lambda call, forward: forward()
        )

    def __call__(self, request: HttpRequest) -> HttpResponse:
        call = _describe(request)
        if call is None:
            return HttpResponse.json(403, {"message": "Missing Authentication Token"})
        return self.intercept(call, lambda: self._forward(call, request))

    def _forward(self, call: AwsCall, request: HttpRequest) -> HttpResponse:
        other = self.other_services.get(call.service)
        response = other(request) if other else _moto(call.service, request)
        if call.operation == "Publish" and response.status == 200:
            sent = call.parameters
            self.published.append({"subject": sent.get("Subject", ""), "message": sent["Message"]})
        return response


def forget_real_aws() -> None:
    """Whatever the environment holds, nothing in this process can reach a real account."""
    for name in [name for name in os.environ if name.startswith(("AWS_", "BOTO_"))]:
        del os.environ[name]
    os.environ.update(
        AWS_EC2_METADATA_DISABLED="true",
        AWS_CONFIG_FILE=os.devnull,
        AWS_SHARED_CREDENTIALS_FILE=os.devnull,
        no_proxy=",".join(filter(None, ["127.0.0.1", os.environ.get("no_proxy")])),
    )


def local_clients(endpoint: str, caller: str) -> AwsClients:
    clients = aws_clients(
        _session(),
        endpoint_url=endpoint,
        region_name=REGION,
        aws_access_key_id=caller,
        aws_secret_access_key="sandbox",
    )

    def client(service: str) -> Any:
        with _ONE_CLIENT_AT_A_TIME:
            return clients(service)

    return client


@cache
def _session() -> boto3.Session:
    return boto3.Session()


def _describe(request: HttpRequest) -> AwsCall | None:
    signed = _SIGNATURE.search(request.headers.get("authorization", ""))
    if signed is None:
        return None
    if target := request.headers.get("x-amz-target"):
        operation, parameters = target.rpartition(".")[2], json.loads(request.body)
    elif "x-www-form-urlencoded" in request.headers.get("content-type", ""):
        parameters = dict(parse_qsl(request.body.decode()))
        operation = parameters["Action"]
    else:
        operation, parameters = request.method, {"path": request.path}
    return AwsCall(signed["caller"], signed["service"], operation, parameters)


def _moto(service: str, request: HttpRequest) -> HttpResponse:
    environ = EnvironBuilder(
        request.path,
        method=request.method,
        headers=list(request.headers.items()),
        data=request.body,
    ).get_environ()
    with _ONE_AT_A_TIME:
        body, status, headers = run_wsgi_app(_moto_app(service), environ, buffered=True)
    return HttpResponse(int(status.split()[0]), b"".join(body), dict(headers))
