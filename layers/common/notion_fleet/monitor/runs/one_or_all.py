from typing import Self

from pydantic import Field, model_validator

from notion_fleet.contract.fields import AgentName
from notion_fleet.contract.request import Input
from notion_fleet.monitor.runs.marks import Mark


class OneOrAll(Input):
    """The request to pause or resume."""

    agent_name: AgentName | None = None
    all: bool = Field(False, description="The whole fleet, in place of agent_name.")
    if_unchanged: Mark = None

    @model_validator(mode="after")
    def _names_whom(self) -> Self:
        if self.all == (self.agent_name is not None):
            raise ValueError("needs either agent_name or all, and not both")
        return self
