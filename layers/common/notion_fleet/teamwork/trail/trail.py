from notion_fleet.contract.trail import Item, Step
from notion_fleet.runtime import Invocation
from notion_fleet.teamwork.trail.records import NotedSteps


def steps(invocation: Invocation, item: Item) -> list[Step]:
    noted = invocation.store.get(NotedSteps.key_of(item))
    return noted.steps if noted else []
