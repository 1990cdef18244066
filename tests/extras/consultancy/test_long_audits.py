"""An applied audit that a request has no time for goes on as a job."""

import pytest

from notion_fleet_sandbox.standin.faults import Fault
from tests.extras.consultancy.support import AUDITOR, REQUESTS, query_of, writes
from tests.support.examples import call_tool

_READ = dict.fromkeys(REQUESTS, "tasks") | {"audit-docs": "docs", "score-client-health": "time_log"}


@pytest.fixture
def slow_once(box):
    """The next query of Tasks is told to wait for longer than a request has."""
    box.notion.inject(Fault.RATE_LIMITED_LONG, when=query_of(box, "tasks"))


def runs_of(box, agent):
    box.sandbox.functions.wait_for_started()
    return [run["status"] for run in box.ok("get-run-history", agent_name=agent)["runs"]]


@pytest.mark.parametrize("worker", REQUESTS)
def test_the_request_is_answered_202_and_its_job_is_the_only_run(box, consultancy, worker):
    agent = box.fleet.agents_with(worker)[0]
    box.notion.inject(Fault.RATE_LIMITED_LONG, when=query_of(box, _READ[worker]))

    reply = box.post(worker, {**REQUESTS[worker], "apply": True})

    assert (reply.status, reply["queued"], reply["applied"]) == (202, True, False)
    assert (reply["status_value"], "as a job" in reply["summary"]) == ("partial", True)
    assert runs_of(box, agent.name) in (["complete"], ["full_report"])


def test_over_mcp_the_job_is_the_callers_run(box, consultancy, slow_once):
    _, result = call_tool(box, "audit-github-items", {"apply": True}, box.key_for(AUDITOR))

    assert result["structuredContent"]["queued"]
    assert (len(runs_of(box, AUDITOR)), runs_of(box, "GitHub Insyncerator")) == (1, [])


def test_not_applied_it_says_what_it_could_not_read_and_starts_nothing(box, consultancy, slow_once):
    assert box.ok("audit-github-items")["status_value"] == "partial"
    box.sandbox.functions.wait_for_started()
    assert writes(box) == []


@pytest.mark.dynamodb
def test_a_job_that_runs_out_of_time_says_so_and_starts_no_other(box, consultancy):
    box.notion.inject(Fault.RATE_LIMITED_LONG, None, query_of(box, "tasks"))

    assert box.post("audit-tasks", {"apply": True}).status == 202
    assert runs_of(box, "Home & Life Watcher") == ["failed"]
    started = [call.parameters["path"] for call in box.aws_calls if call.service == "lambda"]
    assert len([path for path in started if "send-alerts" not in path]) == 1


@pytest.mark.dynamodb
def test_if_no_job_can_start_the_request_concludes_with_what_it_read(box, consultancy, slow_once):
    box.fail_aws({"Message": "Denied"}, when=lambda call: call.service == "lambda", status=403)

    reply = box.ok("audit-time-log", apply=True)

    assert (reply["status_value"], reply["applied"]) == ("partial", True)
    assert reply["page_url"]


@pytest.mark.dynamodb
def test_a_request_that_is_wrong_starts_no_job(box, consultancy, slow_once):
    assert box.post("write-client-report", {"client": "Nobody"}).status == 400
    assert "lambda" not in {call.service for call in box.aws_calls}
