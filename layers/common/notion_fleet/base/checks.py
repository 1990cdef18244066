"""What `notion-fleet doctor` reports."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class CheckResult:
    level: Literal["ok", "warning", "failure"]
    detail: str
    fix: str = ""


@dataclass(frozen=True)
class DoctorOptions:
    send_alert: bool
    write: bool = False
