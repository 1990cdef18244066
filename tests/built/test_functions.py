"""Each built function, with nothing but the built layer and its own code on its path."""

import json

import pytest

from notion_fleet_sandbox.sandbox import Sandbox
from tests.built.build import EVENT_KEY, FUNCTIONS, event_of, prepare
from tests.built.container import LOG_IMPORTS, Container, FunctionFailed
from tests.support.alarms import is_function_fault

pytestmark = pytest.mark.built


@pytest.fixture(scope="module")
def _running():
    with Sandbox(EVENT_KEY) as sandbox:
        yield sandbox


@pytest.fixture
def sandbox(_running):
    _running.reset()
    yield _running
    _running.functions.wait_for_started()


@pytest.mark.parametrize("function", FUNCTIONS)
def test_it_answers_its_event(sandbox, function):
    prepare(sandbox, function)
    with Container(sandbox, function) as container:
        answer = container.invoke(event_of(function))  # a job that fails raises here

        if FUNCTIONS[function].routes:
            assert answer["statusCode"] in (200, 202), f"{answer}\n{container.output}"
        elif function == "authorizer":
            assert answer["isAuthorized"]


@pytest.mark.parametrize("function", FUNCTIONS)
def test_only_the_function_that_uses_a_large_library_imports_it(sandbox, function):
    with Container(sandbox, function, variables=LOG_IMPORTS) as container:
        container.invoke(event_of(function))

        assert "notion_fleet" in container.imported
        assert ("mcp" in container.imported) == (function == "mcp")
        assert ("opentelemetry.proto" in container.imported) == (function == "traces")
        assert ("jinja2" in container.imported) == (function == "dashboard")


@pytest.mark.skipif("mcp" not in FUNCTIONS, reason="the template has no mcp function")
def test_mcp_answers_again_in_a_warm_container(sandbox):
    """The SDK's session manager can be started only once."""
    with Container(sandbox, "mcp") as container:
        answers = [container.invoke(event_of("mcp")) for _ in range(2)]

    assert [answer["statusCode"] for answer in answers] == [200, 200]
    assert all("result" in json.loads(answer["body"]) for answer in answers)


def test_a_digest_reaches_notion(sandbox):
    """A 202 would also be the answer of a layer that cannot talk to Notion at all."""
    with Container(sandbox, "write-agent-digest") as container:
        reply = json.loads(container.invoke(event_of("write-agent-digest"))["body"])

    assert sandbox.notion.blocks(reply["page_id"])


def test_nothing_but_the_layer_provides_the_package(sandbox, tmp_path):
    without_layer = Container(sandbox, "authorizer", layer=tmp_path)

    with without_layer, pytest.raises(FunctionFailed, match="No module named 'notion_fleet'"):
        without_layer.invoke(event_of("authorizer"))


def test_an_authorizer_that_raises_logs_what_the_alarm_counts(sandbox):
    with Container(sandbox, "authorizer", variables={"TABLE_NAME": "missing"}) as container:
        with pytest.raises(FunctionFailed):
            container.invoke(event_of("authorizer"))

        assert is_function_fault(container.output)
