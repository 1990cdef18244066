"""The checks of `doctor` that only a stack in AWS has."""

from collections.abc import Iterator

from botocore.exceptions import ClientError

from notion_fleet.base.checks import CheckResult
from notion_fleet_local.setup import api_check
from notion_fleet_local.target import Stack

SCHEDULES = ("deliver-waiting", "check-health", "dispatch-jobs")

_WORKING = ("CREATE_COMPLETE", "UPDATE_COMPLETE", "UPDATE_ROLLBACK_COMPLETE")
_ENOUGH_AT_ONCE = 50
_READ_THE_LOGS = "Read the stack's FunctionLogs and ApiLogs."


def check_stack(stack: Stack) -> Iterator[CheckResult]:
    status = stack.description["StackStatus"]
    if status in _WORKING:
        yield CheckResult("ok", f"{stack.name} is {status}, at {stack.url}")
    else:
        fix = "Wait for it, or read its events in CloudFormation and run `make deploy` again."
        yield CheckResult("failure", f"{stack.name} is {status}.", fix)


def check_table(stack: Stack) -> Iterator[CheckResult]:
    """A table that the stack was given may be any table, and a restored one lacks its settings."""
    dynamodb, name = stack.aws("dynamodb"), stack.runtime.variables["TABLE_NAME"]
    try:
        table = dynamodb.describe_table(TableName=name)["Table"]
    except dynamodb.exceptions.ResourceNotFoundException:
        table = None
    if table is None or [key["AttributeName"] for key in table["KeySchema"]] != ["pk", "sk"]:
        fix = "Deploy again with ExistingTableName set to a table of notion-fleet's in this region."
        yield CheckResult("failure", f"{name} is missing, or is not a fleet's table.", fix)
        return
    expiry = dynamodb.describe_time_to_live(TableName=name)["TimeToLiveDescription"]
    backups = dynamodb.describe_continuous_backups(TableName=name)["ContinuousBackupsDescription"]
    recovery = backups["PointInTimeRecoveryDescription"]["PointInTimeRecoveryStatus"]
    problems = []
    if expiry["TimeToLiveStatus"] not in ("ENABLED", "ENABLING"):
        fix = (
            f"aws dynamodb update-time-to-live --table-name {name} "
            "--time-to-live-specification Enabled=true,AttributeName=ttl"
        )
        problems.append(CheckResult("warning", f"Old items are never cleaned from {name}.", fix))
    if recovery != "ENABLED":
        fix = (
            f"aws dynamodb update-continuous-backups --table-name {name} "
            "--point-in-time-recovery-specification PointInTimeRecoveryEnabled=true"
        )
        problems.append(CheckResult("warning", f"{name} has no backups.", fix))
    yield from problems or [CheckResult("ok", f"{name}, with backups")]


def check_api(stack: Stack) -> Iterator[CheckResult]:
    return api_check.check_api(stack.runtime, stack.url, _READ_THE_LOGS)


def check_schedules(stack: Stack) -> Iterator[CheckResult]:
    names = [f"{stack.name}-{each}" for each in SCHEDULES]
    off = [n for n in names if stack.aws("scheduler").get_schedule(Name=n)["State"] != "ENABLED"]
    for name in off:
        yield CheckResult("failure", f"{name} is disabled.", "Enable it in EventBridge Scheduler.")
    if not off:
        yield CheckResult("ok", f"All {len(names)} are enabled")


def check_concurrency(stack: Stack) -> Iterator[CheckResult]:
    """A new account runs only 10 functions at once, and a request takes two of them."""
    try:
        limit = stack.aws("lambda").get_account_settings()["AccountLimit"]
    except ClientError:
        fix = "Allow yourself lambda:GetAccountSettings, or look it up in Service Quotas."
        yield CheckResult("warning", "Lambda's concurrency quota could not be read.", fix)
        return
    at_once = limit["UnreservedConcurrentExecutions"]
    if at_once >= _ENOUGH_AT_ONCE:
        yield CheckResult("ok", f"Lambda runs up to {at_once:,} functions at once")
        return
    yield CheckResult(
        "warning",
        f"Lambda runs only {at_once} functions at once here, so reports can be throttled.",
        "aws service-quotas request-service-quota-increase --service-code lambda "
        "--quota-code L-B99A9384 --desired-value 1001",
    )
