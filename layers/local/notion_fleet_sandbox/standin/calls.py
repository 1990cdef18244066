"""The record of one API call."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Call:
    method: str
    path: str  # The path lacks its "/v1/".
    body: Any = None  # This is parsed. It is None if there was no body, or it was not JSON.
    query: Mapping[str, list[str]] = field(default_factory=dict)
    status: int = 0  # This is 0 if the connection was dropped.
    message: str = ""  # This is the error's message, if there was one.
    injected: bool = False
