from pydantic import Field

from notion_fleet.base.masking import masked
from notion_fleet.base.text import one_line
from notion_fleet.contract.fields import AgentName, Text
from notion_fleet.contract.request import Input
from notion_fleet.contract.worker import Answer, Instant, worker
from notion_fleet.monitor.runs.run_log import RunLog
from notion_fleet.runtime import Invocation


class Request(Input):
    agent_name: AgentName
    text: Text = Field(max_length=300, description="What you changed.")


class Reply(Answer):
    agent_name: str
    noted_at: Instant


@worker(for_agents=False)
def add_note(request: Request, invocation: Invocation) -> Reply:
    """Put a change on an agent's timeline. A problem that follows it names it."""
    agent, text = invocation.agent(request.agent_name), masked(one_line(request.text))

    def commit() -> None:
        log = RunLog.as_of_now(invocation, agent)
        log.note_change("note", f"you noted “{text}”")
        log.commit()

    invocation.store.until_committed(commit)
    return Reply(agent_name=agent.name, noted_at=invocation.now)
