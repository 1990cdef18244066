"""Lambda's Invoke, which moto would want Docker for, and the two calls that read settings."""

import json

from notion_fleet_local.hosting.functions import Functions
from notion_fleet_local.loopback import HttpRequest, HttpResponse

CONCURRENCY = 1000


def lambda_api(functions: Functions, request: HttpRequest) -> HttpResponse:
    if request.path.rstrip("/").endswith("/account-settings"):
        limits = ("ConcurrentExecutions", "UnreservedConcurrentExecutions")
        return HttpResponse.json(200, {"AccountLimit": dict.fromkeys(limits, CONCURRENCY)})
    *_, full_name, action = request.path.split("/")
    name = full_name.removeprefix(f"{functions.stack_name}-")
    if name not in functions.specs:
        error_type = {"x-amzn-ErrorType": "ResourceNotFoundException"}
        return HttpResponse.json(404, {"Message": "Function not found"}, error_type)
    if action == "configuration":
        variables = dict(functions.runtimes[name].variables)
        return HttpResponse.json(200, {"Environment": {"Variables": variables}})
    event = json.loads(request.body)
    if request.headers.get("x-amz-invocation-type") == "Event":
        functions.start(name, event)
        return HttpResponse(202)
    return HttpResponse.json(200, functions.invoke(name, event))
