"""What raises an alarm, judged from the template by CloudWatch's documented rules."""

import json
import re
from fnmatch import fnmatchcase

import pytest

from notion_fleet_local.hosting.template import load_template
from tests.support.alarms import is_function_fault

TEMPLATE = load_template()
REPORT = "REPORT RequestId: 1\tDuration: 29000.00 ms\tMemory Size: 1024 MB\tMax Memory Used: 90 MB"


def is_api_fault(status, error="-"):
    """Reads as much of the JSON filter syntax as the template uses."""
    log_format = TEMPLATE.properties("Api")["AccessLogSettings"]["Format"]
    entry = json.loads(
        log_format.replace("$context.status", str(status)).replace("$context.error.message", error)
    )

    def holds(comparison):
        field, operator, wanted = re.search(r'\$\.(\w+) (!?=) "(.*)"', comparison).groups()
        return fnmatchcase(entry[field], wanted) == (operator == "=")

    pattern = TEMPLATE.properties("ApiFaults")["FilterPattern"]
    return any(all(map(holds, each.split("&&"))) for each in pattern.split("||"))


@pytest.mark.parametrize(
    "line",
    [
        f"{REPORT}\tStatus: timeout",
        f"{REPORT}\tStatus: error\tError Type: Runtime.OutOfMemory",
        f"{REPORT}\tStatus: error\tError Type: Runtime.ExitError",
        "INIT_REPORT Init Duration: 83.58 ms\tPhase: init\tStatus: error\tError Type: Runtime.Unknown",  # noqa: E501
        "2027-01-13T14:05:00.000Z 1 Task timed out after 29.03 seconds",
        "[ERROR] Runtime.ImportModuleError: Unable to import module 'app'",
        "[ERROR] JobFailed: archive-old-digests answered 409",
    ],
)
def test_what_lambda_logs_of_a_function_that_did_not_answer_is_a_fault(line):
    assert is_function_fault(line)


@pytest.mark.parametrize(
    ("status", "error", "is_fault"),
    [
        (500, "Internal Server Error", True),  # the authorizer or the function crashed
        (503, "Service Unavailable", True),  # it timed out or was throttled
        (429, "Too Many Requests", True),
        (503, "-", False),  # our own "send it again", which FailuresAlarm counts
        (403, "Forbidden", False),
        (200, "-", False),
    ],
)
def test_what_the_gateway_answers_in_a_functions_place_is_a_fault(status, error, is_fault):
    assert is_api_fault(status, error) == is_fault


@pytest.mark.dynamodb
def test_a_denial_is_a_fault_and_a_busy_table_is_not(box):
    box.digest()
    box.fail_aws({"__type": "ThrottlingException"}, times=6)
    assert box.post("list-deliveries").status == 503
    assert not any(map(is_function_fault, [REPORT, *box.logs.splitlines()]))

    box.fail_aws({"__type": "AccessDeniedException"})
    box.post("list-deliveries")

    assert any(map(is_function_fault, box.logs.splitlines()))


def test_one_fault_in_either_log_reaches_the_operator():
    alarm = TEMPLATE.properties("FaultsAlarm")

    for name, log_group in [("FunctionFaults", "FunctionLogs"), ("ApiFaults", "ApiLogs")]:
        (metric,) = TEMPLATE.properties(name)["MetricTransformations"]
        assert TEMPLATE.properties(name)["LogGroupName"] == {"Ref": log_group}
        assert metric["MetricNamespace"] == alarm["Namespace"]
        assert metric["MetricName"] == alarm["MetricName"]
    assert (alarm["Threshold"], alarm["DatapointsToAlarm"]) == (1, 1)
    assert alarm["AlarmActions"] == [{"Ref": "AlertTopic"}]


def test_failures_less_than_ten_minutes_apart_cannot_raise_the_alarm_that_says_ten():
    alarm = TEMPLATE.properties("FailuresAlarm")
    periods = alarm.get("DatapointsToAlarm", alarm["EvaluationPeriods"])

    # The first failure can end its period, and the last can begin one.
    assert "ten minutes" in alarm["AlarmDescription"]
    assert (periods - 2) * alarm["Period"] == 600
