"""template.yaml, read so that nothing needs a second copy of its table, routes and schedules."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import yaml

from notion_fleet_local.hosting.routes import Route

_PACKAGE = Path(__file__).parents[1]
# A wheel carries its own copy of the template and the handlers; a checkout has them at its root.
ROOT = _PACKAGE / "application" if (_PACKAGE / "application").is_dir() else _PACKAGE.parents[2]
_NO_AUTHORIZER = {"Authorizer": "NONE"}


class _Loader(yaml.SafeLoader):
    """Reads `!Ref X` as `{"Ref": "X"}`, and the other short forms likewise."""


def _intrinsic(loader: _Loader, name: str, node: yaml.Node) -> dict[str, Any]:
    key = name if name == "Ref" else f"Fn::{name}"
    if isinstance(node, yaml.SequenceNode):
        return {key: loader.construct_sequence(node, deep=True)}
    return {key: node.value}


def _by_default(loader: _Loader, node: yaml.SequenceNode) -> Any:
    """Takes the first branch of each `!If`, which is what the default parameters choose."""
    return loader.construct_object(node.value[1], deep=True)


_Loader.add_multi_constructor("!", _intrinsic)
_Loader.add_constructor("!If", _by_default)


@dataclass(frozen=True)
class FunctionSpec:
    logical_id: str
    name: str  # The stack's name is left off.
    folder: Path
    timeout: int
    routes: tuple[Route, ...]
    schedule: str | None
    policies: list[Any]


@dataclass(frozen=True)
class Template:
    document: Mapping[str, Any]

    def properties(self, logical_id: str) -> dict[str, Any]:
        return dict(self.document["Resources"][logical_id].get("Properties", {}))

    @cached_property
    def functions(self) -> dict[str, FunctionSpec]:
        specs = (
            self._function(logical_id)
            for logical_id, resource in self.document["Resources"].items()
            if resource["Type"] == "AWS::Serverless::Function"
        )
        return {spec.name: spec for spec in specs}

    @property
    def routes(self) -> list[Route]:
        return [route for spec in self.functions.values() for route in spec.routes]

    @property
    def parameter_variables(self) -> list[str]:
        """Gives the functions' variables that the operator sets."""
        declared = self.document["Globals"]["Function"]["Environment"]["Variables"]
        return [name for name, it in declared.items() if it["Ref"] in self.document["Parameters"]]

    def variables(self, references: Mapping[str, str]) -> dict[str, str]:
        declared = self.document["Globals"]["Function"]["Environment"]["Variables"]
        defaults = {name: each.get("Default") for name, each in self.document["Parameters"].items()}
        known = {**defaults, **references}
        return {name: known[value["Ref"]] for name, value in declared.items()}

    def _function(self, logical_id: str) -> FunctionSpec:
        properties = {**self.document["Globals"]["Function"], **self.properties(logical_id)}
        name = properties["FunctionName"]["Fn::Sub"].removeprefix("${AWS::StackName}-")
        events = defaultdict(list)
        for event in properties.get("Events", {}).values():
            events[event["Type"]].append(event["Properties"])
        return FunctionSpec(
            logical_id=logical_id,
            name=name,
            folder=ROOT / properties["CodeUri"],
            timeout=properties["Timeout"],
            routes=tuple(
                Route(each["Method"], each["Path"], name, each.get("Auth") == _NO_AUTHORIZER)
                for each in events["HttpApi"]
            ),
            schedule=next((each["ScheduleExpression"] for each in events["ScheduleV2"]), None),
            policies=properties["Policies"],
        )


@cache
def load_template() -> Template:
    return Template(yaml.load((ROOT / "template.yaml").read_text("utf-8"), _Loader))
