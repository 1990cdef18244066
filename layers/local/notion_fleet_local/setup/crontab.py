"""Adding a crontab's jobs to fleet.toml. Arguments can hold secrets, so none is copied or shown."""

import re
import shlex
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from pydantic import ValidationError

from notion_fleet.base.text import fold
from notion_fleet.fleet.document import FleetDocument
from notion_fleet.fleet.schedule import Recurrence
from notion_fleet.upkeep.fleet_changes.checking import check_fleet
from notion_fleet_local.setup.init import read_fleet_file

_SETTING = re.compile(r"([A-Za-z_]\w*)\s*=\s*(.*)")
_JOB = re.compile(r"(@\S+|(?:\S+\s+){4}\S+)\s+(\S.*)")
_PROGRAM = re.compile(r"[A-Za-z0-9][\w.+-]{0,59}")
_SCRIPT = re.compile(r"\.(sh|bash|py|rb|pl|php|js|mjs|ts)$")
_INTERPRETER = re.compile(r"(ba|z|da)?sh|python[\d.]*|ruby|perl|php[\d.]*|node")
_PREPARES = {"cd", "test", "[", ".", "source", "export", "sleep", "command", "umask", "set"}
_WRAPS = {"env", "nice", "nohup", "exec", "time", "sudo", "chronic", "ionice", "flock", "timeout"}


@dataclass
class Job:
    name: str
    schedule: list[object] = field(default_factory=list)


@dataclass(frozen=True)
class Crontab:
    jobs: list[Job]
    left_out: dict[int, str]  # This has the cause for each, by line number.


def read_crontab(path: Path) -> Crontab:
    saved = sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes()
    has_users = path.absolute().parent.name == "cron.d" or str(path) == "/etc/crontab"
    by_command: dict[str, Job] = {}
    left_out, zone, names = {}, "", Counter[str]()
    for number, whole in enumerate(saved.decode("utf-8-sig", "replace").split("\n"), 1):
        if not (line := whole.strip()) or line.startswith("#"):
            continue
        if setting := _SETTING.fullmatch(line):
            zone = setting[2].strip("\"'") if setting[1] == "CRON_TZ" else zone
            continue
        job = _JOB.fullmatch(line)
        if job is None or (when := _when(job[1], zone)) is None:
            left_out[number] = _why_not(line, job is not None and _when(job[1], "") is not None)
            continue
        if (command := job[2]) not in by_command:
            name = _name_of(command, has_users) or "job"
            names[fold(name)] += 1
            by_command[command] = Job(f"{name} {names[fold(name)]}".removesuffix(" 1"))
        by_command[command].schedule.append(when)
    return Crontab(list(by_command.values()), left_out)


def add_jobs(path: Path, jobs: Sequence[Job]) -> Iterator[tuple[str, str]]:
    """Gives each job's name, and what became of it."""
    text = read_fleet_file(path)
    fleet, document = check_fleet(text), FleetDocument(text)
    new = [job for job in jobs if not fleet.find(job.name)]
    for job in new:
        document.put(job.name, {"name": job.name, "schedule": job.schedule})
    if new:
        check_fleet(document.text)
        path.write_text(document.text, "utf-8")
    for job in jobs:
        yield job.name, "added" if job in new else "left as it is, since the file has that name"


def _when(fields: str, zone: str) -> object | None:
    try:
        cron = Recurrence(cron=" ".join(fields.split()), zone=zone or None).cron
    except ValidationError:
        return None
    return {"cron": cron, "zone": zone} if zone else cron


def _why_not(line: str, has_good_times: bool) -> str:
    if line.startswith("@reboot"):
        return "@reboot has no time at which the job is due"
    if has_good_times:
        return "the CRON_TZ above it is no time zone"
    return "it is not a schedule followed by a command"


def _name_of(command: str, has_user: bool) -> str | None:
    """Names it for the first program that does real work, or for an interpreter's script."""
    lexer = shlex.shlex(command, posix=True, punctuation_chars=";&|()")
    lexer.whitespace_split = True
    try:
        words = list(lexer)
    except ValueError:
        return None
    steps: list[list[str]] = [[]]
    for word in words[1:] if has_user or words[:1] == ["root"] else words:
        if word and not word.strip(";&|()"):
            steps.append([])
        else:
            steps[-1].append(word)
    for step in steps:
        program, *arguments = _unwrapped(step) or ["cd"]
        if (name := PurePosixPath(program).name or program) in _PREPARES:
            continue
        if _INTERPRETER.fullmatch(name) and arguments and _SCRIPT.search(arguments[0]):
            name = PurePosixPath(arguments[0]).name
        return _SCRIPT.sub("", name) if _PROGRAM.fullmatch(name) else None
    return None


def _unwrapped(words: list[str]) -> list[str]:
    """A wrapper with an option that is not known stays, since what follows may be its value."""
    while words:
        name, rest = PurePosixPath(words[0]).name, words[1:]
        if _SETTING.fullmatch(words[0]):
            words = rest
            continue
        if name == "notion-fleet" and rest[:1] == ["run"] and "--" in rest:
            words = rest[rest.index("--") + 1 :]
            continue
        while rest and re.fullmatch(r"-[nc]?\d*|\d+[smhd]?", rest[0]):
            rest = rest[1:]
        if name not in _WRAPS or not rest or rest[0].startswith("-"):
            return words
        words = rest[1:] if name == "flock" else rest  # flock's lock file comes before the command.
    return words
