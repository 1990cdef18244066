"""The record of one API call."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Call:
    method: str
    path: str  # without "/v1/"
    body: Any = None  # parsed; None if there was none, or it was not JSON
    query: Mapping[str, list[str]] = field(default_factory=dict)
    status: int = 0  # 0 if the connection was dropped
    message: str = ""  # of the error, if there was one
    injected: bool = False
