"""Real pydantic-ai and LangGraph agents, set up by the recipes in docs/recipes.md.

Their models are made up. The frameworks have a venv of their own.
"""

import os
import re
import subprocess
import time
from contextlib import ExitStack, closing

import httpx
import pytest

from notion_fleet_local.embedded.fleet import EmbeddedFleet, log_to_stderr
from notion_fleet_local.embedded.folder import DataFolder
from notion_fleet_local.hosting.gateway import Gateway
from notion_fleet_local.hosting.template import ROOT, load_template
from notion_fleet_local.loopback import LoopbackServer
from notion_fleet_local.setup.apply import apply_fleet
from notion_fleet_local.setup.keys import create_key
from notion_fleet_sandbox.sandbox import Sandbox
from tests.built.build import EVENT_KEY
from tests.built.container import Container
from tests.support.served import Served

pytestmark = pytest.mark.built

PAGE = (ROOT / "docs" / "recipes.md").read_text("utf-8")
SECTION = PAGE.partition("\n## Traces\n")[2].partition("\n## ")[0]
FOR_ANY, FOR_LANGGRAPH = re.findall(r"```sh\n(.*?)```", SECTION, re.DOTALL)
(FOR_PYDANTIC_AI,) = re.findall(r"```python\n(.*?)```", SECTION, re.DOTALL)

TOOL = '''
import sys, time

def look() -> str:
    """Looks in the mailbox."""
    if sys.argv[1] == "crash":
        raise RuntimeError("The mailbox is locked")
    time.sleep(600 if sys.argv[1] == "kill" else 0)
    return "PRIVATE mail"
'''
PYDANTIC_AI = """
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.usage import RequestUsage

def answer(messages, _):
    part = TextPart("PRIVATE reply") if messages[1:] else ToolCallPart("look", {})
    usage = RequestUsage(input_tokens=100_000, cache_read_tokens=90_000, output_tokens=1000)
    return ModelResponse(parts=[part], usage=usage)

Agent(FunctionModel(answer, model_name="gpt-4o"), tools=[look]).run_sync("PRIVATE prompt")
"""
LANGGRAPH = """
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

class Model(GenericFakeChatModel):
    model: str = "gpt-4o"

usage = dict(input_tokens=100_000, output_tokens=1000, total_tokens=101_000)
usage["input_token_details"] = {"cache_read": 90_000}
asks = AIMessage("", tool_calls=[dict(name="look", args={}, id="1")], usage_metadata=usage)
model = Model(messages=iter([asks, AIMessage("PRIVATE reply", usage_metadata=usage)]))
graph = StateGraph(MessagesState)
graph.add_node("think", lambda state: {"messages": [model.invoke(state["messages"])]})
graph.add_node("tools", ToolNode([look]))
graph.add_edge(START, "think").add_edge("tools", "think")
graph.add_conditional_edges("think", tools_condition)
graph.compile().invoke({"messages": ["PRIVATE prompt"]})
"""
AGENTS = {
    "pydantic-ai": (FOR_ANY, FOR_PYDANTIC_AI + TOOL + PYDANTIC_AI),
    "LangGraph": (FOR_ANY + FOR_LANGGRAPH, TOOL + LANGGRAPH),
}
FLEET = "".join(f'[[agents]]\nname = "{name}"\nrun_timeout_minutes = 1\n' for name in AGENTS)
A_CALL = 0.1475


def keys_of(runtime):
    apply_fleet(runtime, FLEET)
    return {name: create_key(runtime, name)[1] for name in AGENTS}


def on_serve(stack, folder):
    with closing(DataFolder(folder).open_table()) as database:
        keys = keys_of(EmbeddedFleet(database, {}, log_to_stderr()).runtime)
    notion = stack.enter_context(Sandbox(EVENT_KEY)).notion_url
    served = stack.enter_context(Served(folder, {"NOTION_BASE_URL": notion}))
    return served.url, keys, lambda: served.log


def on_the_built_function(stack, _):
    sandbox = stack.enter_context(Sandbox(EVENT_KEY))
    built = stack.enter_context(Container(sandbox, "traces"))

    def invoke(name, event):
        return built.invoke(event) if name == "traces" else sandbox.functions.invoke(name, event)

    server = stack.enter_context(LoopbackServer(Gateway(load_template().routes, invoke)))
    return server.url, keys_of(sandbox.operator), lambda: built.output


def start(stack, name, how, url, key):
    """The proxy keeps on loopback whatever else a framework might send."""
    settings, program = AGENTS[name]
    python = ROOT / ".tools" / "agents" / "bin" / "python"
    variables = {"PATH": os.defpath, "FLEET_URL": url, "FLEET_KEY": key, "no_proxy": "127.0.0.1"}
    variables |= dict.fromkeys(("LANGSMITH_ENDPOINT", "http_proxy", "https_proxy"), url)
    command = ["sh", "-ec", f'{settings}exec "$@"', "sh", python, "-c", program, how]
    process = stack.enter_context(subprocess.Popen(command, env=variables))
    stack.callback(process.kill)
    return process


def wait_until(is_so):
    ends = time.monotonic() + 100
    while not is_so():
        assert time.monotonic() < ends
        time.sleep(1)


@pytest.mark.parametrize("fleet", [on_serve, on_the_built_function])
def test_a_good_run_a_crash_and_a_kill(fleet, tmp_path):
    with ExitStack() as stack:
        url, keys, logs = fleet(stack, tmp_path / "data")

        def ask(worker, name, **body):
            headers = {"Authorization": f"Bearer {keys[name]}"}
            return httpx.post(f"{url}/{worker}", json=body, headers=headers, trust_env=False).json()

        def is_in_state(name, state):
            agents = ask("get-fleet-status", name, agent_names=[name])["agents"]
            return agents[0]["state"] == state

        for name, key in keys.items():
            assert start(stack, name, "good", url, key).wait(100) == 0
            assert start(stack, name, "crash", url, key).wait(100) == 1
            hung = start(stack, name, "kill", url, key)
            wait_until(lambda name=name: is_in_state(name, "running"))
            hung.kill()

        for name in keys:
            wait_until(lambda name=name: is_in_state(name, "timed_out"))
            runs = ask("get-run-history", name, agent_name=name)["runs"]
            assert [(run["outcome"], run["cost_by_model"]) for run in reversed(runs)] == [
                ("success", {"gpt-4o": 2 * A_CALL}),
                ("failed", {"gpt-4o": A_CALL}),
                ("timed_out", {"gpt-4o": A_CALL}),
            ], name
            assert re.fullmatch(r"RuntimeError\W+The mailbox is locked\W*", runs[1]["reason"]), name
            assert len({run["trace_id"] for run in runs}) == 3
            assert "PRIVATE" not in str(runs) + logs()
