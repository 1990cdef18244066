"""Writes the functions of template.yaml from each one's function.toml. Run by `make template`.

Besides the rights that functions/rights.toml explains, a function.toml can set:

    routes              default: POST /<its name>, which makes it a worker
    public_routes       routes without the authorizer, whose function checks a secret itself
    schedule            an EventBridge expression
    job                 it can be started as a job, and then has five minutes
    goes_on_as_job      a request to it can start it as a job, which has fifteen minutes
    timeout             seconds, if not the template's default
    knows_api_url       it has API_URL, which would be circular for a function with a route
    runs_workers        it has the rights of the workers that are named
    runs_every_worker   it has the rights of every worker

A role gets one statement an action, with all its partitions: AWS does not say whether the keys of
a transaction are judged singly or together.
"""

import re
import tomllib
from collections import defaultdict
from fnmatch import fnmatchcase
from pathlib import Path

from notion_fleet.wiring import CAPABILITIES

ROOT = Path(__file__).parents[1]
BEGIN, END = "  # BEGIN functions", "  # END functions"
JOB_SECONDS, LONG_JOB_SECONDS = 300, 900
TABLE_ARN = (
    '!If [CreatesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:'
    '${AWS::Region}:${AWS::AccountId}:table/${ExistingTableName}"]'
)
# IAM judges a transaction by its single actions, so put, delete and check cover transactions too.
TABLE_ACTIONS = {
    "get": "dynamodb:GetItem, dynamodb:BatchGetItem",
    "query": "dynamodb:Query",
    "put": "dynamodb:PutItem",
    "delete": "dynamodb:DeleteItem",
    "check": "dynamodb:ConditionCheckItem",
}


def template_text():
    shared = _read(ROOT / "functions" / "rights.toml")
    files = sorted((ROOT / "functions").glob("*/function.toml"))
    functions = {file.parent.name.replace("_", "-"): _read(file) for file in files if _is_on(file)}
    resources = ("\n".join(_resource(name, functions, shared)) for name in functions)
    before, rest = (ROOT / "template.yaml").read_text("utf-8").split(BEGIN)
    notice = f"{BEGIN}, written by `make template` from functions/*/function.toml"
    return before + "\n\n".join([notice, *resources, END]) + rest.split(END)[1]


def _resource(name, functions, shared):
    own = functions[name]
    yield f"  {_logical_id(name)}:"
    yield "    Type: AWS::Serverless::Function"
    yield "    Properties:"
    yield f"      FunctionName: !Sub ${{AWS::StackName}}-{name}"
    yield f"      CodeUri: functions/{name.replace('-', '_')}"
    job_seconds = LONG_JOB_SECONDS if own.get("goes_on_as_job") else JOB_SECONDS
    if timeout := own.get("timeout", own.get("job") and job_seconds):
        yield f"      Timeout: {timeout}"
    if own.get("knows_api_url"):
        yield "      Environment: {Variables: {API_URL: !GetAtt Api.ApiEndpoint}}"
    yield "      Policies:"
    yield "        - Statement:"
    yield from (f"            {line}" for line in _statements(own, functions, shared))
    if events := list(_events(name, own)):
        yield "      Events:"
        yield from (f"        {line}" for line in events)


def _statements(own, functions, shared):
    workers = [each for each in functions.values() if _is_worker(each)]
    grants = [own, *(workers if own.get("runs_every_worker") else ())]
    grants += [functions[name] for name in own.get("runs_workers", ()) if name in functions]
    for each in grants:  # The list grows, since a shared right can use others.
        grants += [shared[name] for name in each.get("uses", ())]
    for key, actions in TABLE_ACTIONS.items():
        if partitions := _widest({each for grant in grants for each in grant.get(key, ())}):
            yield from _allow(actions, TABLE_ARN)
            keys = f"dynamodb:LeadingKeys: [{', '.join(partitions)}]"
            yield f"  Condition: {{ForAllValues:StringLike: {{{keys}}}}}"
    others = defaultdict(set)
    for grant in grants:
        for action, resources in grant.get("allow", {}).items():
            others[action].update(resources)
        jobs = [name for name, each in functions.items() if each.get("job")]
        for name in (*grant.get("starts", ()), *(jobs if grant.get("starts_jobs") else ())):
            others["lambda:InvokeFunction"].add(_function_arn(name))
    for name, each in functions.items():
        if each.get("goes_on_as_job") and any(grant is each for grant in grants):
            others["lambda:InvokeFunction"].add(_function_arn(name))
    for action, resources in sorted(others.items()):
        yield from _allow(action, "")
        yield from (f"    - {resource}" for resource in sorted(resources))


def _allow(actions, resource):
    return "- Effect: Allow", f"  Action: [{actions}]", f"  Resource: {resource}".rstrip()


def _function_arn(name):
    """By name, since a reference from a function to itself would be circular."""
    account = "arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}"
    return f"!Sub {account}:function:${{AWS::StackName}}-{name}"


def _widest(patterns):
    return sorted(p for p in patterns if not any(fnmatchcase(p, q) for q in patterns - {p}))


def _events(name, own):
    keyed = [f"POST /{name}"] if _is_worker(own) else own.get("routes", [])
    for number, route in enumerate([*keyed, *own.get("public_routes", [])]):
        method, path = route.split()
        auth = "" if route in keyed else ", Auth: {Authorizer: NONE}"
        properties = f'ApiId: !Ref Api, Method: {method}, Path: "{path}"{auth}'
        yield f"Http{number or ''}: {{Type: HttpApi, Properties: {{{properties}}}}}"
    if "schedule" in own:
        yield "Tick:"
        yield "  Type: ScheduleV2"
        yield "  Properties:"
        yield f"    Name: !Sub ${{AWS::StackName}}-{name}"
        yield f"    ScheduleExpression: {own['schedule']}"


def _is_on(file):
    """A function is left out if the extra that it imports is off."""
    extras = re.findall(r"extras\.\w+", file.with_name("app.py").read_text("utf-8"))
    return all(each in CAPABILITIES for each in extras)


def _is_worker(own):
    return not own.keys() & {"routes", "public_routes"}


def _logical_id(name):
    return name.title().replace("-", "")


def _read(path):
    return tomllib.loads(path.read_text("utf-8"))


if __name__ == "__main__":
    (ROOT / "template.yaml").write_text(template_text(), "utf-8")
