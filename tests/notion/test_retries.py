"""One call to Notion, against scripted answers and a clock that only pauses move."""

import httpx
import pytest

from notion_fleet.base.clock import Clock, Deadline
from notion_fleet.notion.api import NotionApi
from notion_fleet.notion.errors import (
    NotionBlocked,
    NotionForbidden,
    NotionNotFound,
    NotionRefused,
    NotionUnavailable,
    OutcomeUnknown,
)

OK = httpx.Response(200, json={"id": "made"})


def error(status, code, wait=None, **details):
    body = {"object": "error", "code": code, "message": "Echoed text", "additional_data": details}
    return httpx.Response(status, json=body, headers={"Retry-After": wait} if wait else {})


def html(status):
    return httpx.Response(status, html="<html>Cloudflare</html>")


class Notion(Clock):
    def __init__(self, *answers, seconds=18):
        self.answers, self.requests, self.pauses = list(answers), [], []
        transport = httpx.MockTransport(self._answer)
        deadline = Deadline.after(seconds, self)
        self.api = NotionApi("http://127.0.0.1", lambda: "token", lambda: transport, deadline)

    def monotonic(self):
        return sum(self.pauses)

    def sleep(self, seconds):
        self.pauses.append(seconds)

    def read(self):
        return self.api.call("POST", "data_sources/a/query", {})

    def create(self):
        return self.api.call("POST", "pages", {}, repeatable=False)

    def _answer(self, request):
        self.requests.append(request)
        answer = self.answers.pop(0)
        if isinstance(answer, Exception):
            raise answer
        return answer


NOT_SAVED = {
    "429": error(429, "rate_limited", "1"),
    "429 in HTML": html(429),
    "529": error(529, "service_overload", "1"),
    "409": error(409, "conflict_error"),
    "403 in HTML": html(403),
    "no connection": httpx.ConnectError("refused"),
    "no connection in time": httpx.ConnectTimeout("slow"),
}
# With whether Notion itself has answered, and so has stopped working on it.
MAYBE_SAVED = {
    "500": (error(500, "internal_server_error"), True),
    "502": (error(502, "bad_gateway"), True),
    "503": (error(503, "database_connection_unavailable"), True),
    "504": (error(504, "gateway_timeout"), False),
    "502 in HTML": (html(502), False),
    "524 in HTML": (html(524), False),
    "200 in HTML": (html(200), False),
    "200 in no encoding": (httpx.Response(200, content=b"<p>\xe9\xff</p>"), False),
    "timeout": (httpx.ReadTimeout("slow"), False),
    "dropped": (httpx.RemoteProtocolError("dropped"), False),
}


@pytest.mark.parametrize("case", NOT_SAVED)
def test_a_write_that_was_surely_not_saved_is_sent_again(case):
    assert Notion(NOT_SAVED[case], OK).create() == {"id": "made"}


@pytest.mark.parametrize("case", MAYBE_SAVED)
def test_a_write_that_may_have_been_saved_is_not_sent_again(case):
    answer, answered = MAYBE_SAVED[case]
    notion = Notion(answer, OK)

    with pytest.raises(OutcomeUnknown) as unknown:
        notion.create()

    assert (len(notion.requests), unknown.value.answered) == (1, answered)


@pytest.mark.parametrize("case", MAYBE_SAVED)
def test_a_read_is_sent_again_whatever_became_of_it(case):
    assert Notion(MAYBE_SAVED[case][0], OK).read() == {"id": "made"}


def test_a_503_can_name_what_it_saved():
    with pytest.raises(OutcomeUnknown) as unknown:
        Notion(error(503, "service_unavailable", committed_resource_id="made")).create()

    assert unknown.value.saved_id == "made"


@pytest.mark.parametrize(("status", "code"), [(429, "rate_limited"), (529, "service_overload")])
def test_retry_after_is_waited_out(status, code):
    notion = Notion(error(status, code, "7"), OK)

    notion.create()

    assert notion.pauses == [7]


def test_a_wait_beyond_the_deadline_is_passed_on_and_not_slept():
    notion = Notion(error(429, "rate_limited", "120"), OK)

    with pytest.raises(NotionUnavailable) as unavailable:
        notion.create()

    assert (notion.pauses, unavailable.value.retry_after) == ([], 120)


def test_being_told_to_wait_is_not_one_of_the_three_failures():
    notion = Notion(*[error(429, "rate_limited", "1")] * 5, html(502), html(502), OK)

    assert notion.read() == {"id": "made"}


def test_three_tries_are_all_that_a_call_gets():
    notion = Notion(html(502), html(502), html(502), OK)

    with pytest.raises(NotionUnavailable):
        notion.read()

    assert len(notion.requests) == 3


@pytest.mark.parametrize(("seconds_left", "timeout"), [(18, 10), (4, 4)])
def test_a_call_times_out_before_the_deadline(seconds_left, timeout):
    notion = Notion(OK, seconds=seconds_left)

    notion.read()

    assert notion.requests[0].extensions["timeout"]["read"] == timeout


def test_with_no_time_left_nothing_is_sent():
    notion = Notion(OK, seconds=0.5)

    with pytest.raises(NotionUnavailable):
        notion.create()

    assert notion.requests == []


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        (error(429, "rate_limited", rate_limit_reason="public_api_request_blocked"), NotionBlocked),
        (error(401, "unauthorized"), NotionBlocked),
        (error(403, "restricted_resource"), NotionForbidden),
        (error(404, "object_not_found"), NotionNotFound),
        (error(400, "validation_error"), NotionRefused),
        (error(400, "a_code_of_tomorrow"), NotionRefused),
        (html(413), NotionRefused),
    ],
)
def test_a_refusal_is_not_retried_and_its_message_holds_no_echo(answer, kind):
    notion = Notion(answer, OK)

    with pytest.raises(NotionBlocked) as refusal:
        notion.read()

    assert (type(refusal.value), len(notion.requests)) == (kind, 1)
    assert "Echoed" not in str(refusal.value)
