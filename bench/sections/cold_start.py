"""From starting the process to the first reply, and peak memory, for every built function."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from botocore import xform_name

from bench.rig import Rig
from bench.tables import Row, at_most, milliseconds, table
from notion_fleet.notion.layouts import LAYOUTS
from notion_fleet_sandbox.aws import AwsCall
from tests.built.build import FUNCTIONS, NATIVE, event_of, prepare
from tests.built.container import LOG_IMPORTS, Container

_FLOOR = Path(__file__).parents[1] / "floor"
_ROUNDS = 7
_TO_FLOOR = 1.15
_TO_SOURCE_ONLY = 0.5
_MEGABYTES = 100


def measure() -> Iterator[str]:
    with Rig() as rig, tempfile.TemporaryDirectory() as folder:
        source_only = Path(folder) / "python"
        shutil.copytree(NATIVE.layer, source_only, ignore=shutil.ignore_patterns("__pycache__"))
        yield table([_row(rig, function, source_only) for function in FUNCTIONS])


def _row(rig: Rig, function: str, source_only: Path) -> Row:
    event, recording = event_of(function), _recording(rig, function)
    built, floor = [], []
    for _ in range(_ROUNDS):
        built.append(_cold_start(rig, Container(rig, function), event))
        floor.append(_cold_start(rig, Container(rig, function, code=_FLOOR), recording))
    uncompiled, _ = _cold_start(rig, Container(rig, function, layer=source_only), event)
    (seconds, megabytes), (floor_seconds, _) = min(built), min(floor)
    return {
        "Function": function,
        "Cold start": milliseconds(seconds),
        "Floor": milliseconds(floor_seconds),
        f"Ratio (≤ {_TO_FLOOR})": at_most(_TO_FLOOR, seconds / floor_seconds),
        "No bytecode": milliseconds(uncompiled),
        f"Ratio (≤ {_TO_SOURCE_ONLY})": at_most(_TO_SOURCE_ONLY, seconds / uncompiled),
        f"Peak memory (< {_MEGABYTES} MB)": at_most(_MEGABYTES, megabytes, "{:.0f} MB"),
    }


def _cold_start(rig: Rig, container: Container, event: object) -> tuple[float, float]:
    """Seconds, and megabytes."""
    _reset(rig, container.function)
    with container:
        return rig.sample(container, event).seconds, container.peak_megabytes


def _reset(rig: Rig, function: str) -> None:
    """The same state each time, with the schemas cached as in a stack that is in use."""
    rig.reset()
    prepare(rig, function)
    notion = rig.operator.begin(seconds=30).notion
    for name in LAYOUTS:
        notion.database(name).columns()


def _recording(rig: Rig, function: str) -> dict[str, Any]:
    """The event for the floor's handler."""
    _reset(rig, function)
    with Container(rig, function, variables=LOG_IMPORTS) as container:
        sample = rig.sample(container, event_of(function))
        modules = [m for m in container.imported if m.split(".")[0] not in ("app", "notion_fleet")]
    return {
        "modules": modules,
        "aws_calls": [_for_boto3(call) for call in sample.aws_calls],
        "notion_calls": [(c.method, c.path, c.query, c.body) for c in sample.notion_calls],
        "notion_token": rig.notion.token,
    }


def _for_boto3(call: AwsCall) -> tuple[str, str, dict[str, Any]]:
    if call.service == "lambda":  # the sandbox records only its path
        name = call.parameters["path"].split("/")[-2]
        return (
            "lambda",
            "invoke",
            {"FunctionName": name, "InvocationType": "Event", "Payload": "{}"},
        )
    of_the_protocol = ("Action", "Version")
    parameters = {k: v for k, v in call.parameters.items() if k not in of_the_protocol}
    return call.service, xform_name(call.operation), parameters
