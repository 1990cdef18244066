import io
import json
from dataclasses import replace
from types import SimpleNamespace

from aws_lambda_powertools import Logger

from notion_fleet.monitor.check import check_health
from notion_fleet.runtime import Runtime
from notion_fleet.transports.schedule import ScheduledFunction


def test_metrics_reach_cloudwatch_whatever_the_log_level(box, capsys):
    logs = io.StringIO()
    quiet = Logger(service="quiet", level="WARNING", stream=logs)
    runtime = replace(box.sandbox.operator, log=quiet, flush=Runtime.flush)
    context = SimpleNamespace(
        aws_request_id="1", function_name="check", get_remaining_time_in_millis=lambda: 60_000
    )

    ScheduledFunction(check_health.run, runtime)({}, context)

    assert json.loads(capsys.readouterr().out)["HealthChecks"] == [1]
    assert logs.getvalue() == ""
