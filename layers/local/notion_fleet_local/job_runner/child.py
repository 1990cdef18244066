"""Running a command with its output and signals passed through, keeping the output's end."""

import os
import select
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import IO

TAIL_BYTES = 10_000  # A ping keeps this much.

_FROM_THE_KEYBOARD = (signal.SIGINT, signal.SIGQUIT)
_PASSED_ON = (*_FROM_THE_KEYBOARD, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2)
_CHUNK = 1 << 20  # This is at least what a pipe holds.
_SECONDS_FOR_LATE_OUTPUT = 1  # A daemon that the job leaves behind keeps the pipes open.
_NOT_FOUND, _NOT_EXECUTABLE = 127, 126


def run_child(command: Sequence[str]) -> tuple[int, bytes]:
    """Its return code, which is negative for a signal, and the end of what it printed."""
    child: subprocess.Popen[bytes] | None = None
    early: list[int] = []

    def pass_on(number: int, _: object) -> None:
        if child is None:
            early.append(number)
        elif not (number in _FROM_THE_KEYBOARD and _is_in_foreground()):
            child.send_signal(number)

    for number in _PASSED_ON:
        if signal.getsignal(number) != signal.SIG_IGN:  # Under nohup, the job ignores it too.
            signal.signal(number, pass_on)
    try:
        # Descriptors stay open, since `flock` and `make` hand theirs to the job.
        child = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, close_fds=False
        )
    except OSError as error:
        said = f"notion-fleet run: {command[0]}: {error.strerror}"
        print(said, file=sys.stderr)
        code = _NOT_FOUND if isinstance(error, FileNotFoundError) else _NOT_EXECUTABLE
        return code, said.encode(errors="replace")
    for each in early:
        child.send_signal(each)
    tail = _relay_output(child)
    return child.wait(), tail


def _is_in_foreground() -> bool:
    """A job in the foreground gets its own Ctrl-C from the terminal."""
    with suppress(OSError):
        return os.tcgetpgrp(0) == os.getpgrp()
    return False


def _relay_output(child: subprocess.Popen[bytes]) -> bytes:
    assert child.stdout
    assert child.stderr
    destinations: dict[IO[bytes], int] = {child.stdout: 1, child.stderr: 2}
    tail, ends_at, is_last_round = b"", None, False
    while destinations and not is_last_round:
        if ends_at is None and child.poll() is not None:
            ends_at = time.monotonic() + _SECONDS_FOR_LATE_OUTPUT
        is_last_round = ends_at is not None and time.monotonic() > ends_at
        for pipe in select.select(list(destinations), [], [], 0.2)[0]:
            chunk = os.read(pipe.fileno(), _CHUNK)
            tail = (tail + chunk)[-TAIL_BYTES:]
            if not (chunk and _written(destinations[pipe], chunk)):
                del destinations[pipe]
                pipe.close()  # The job then learns that nobody reads, as it would without us.
    return tail


def _written(descriptor: int, chunk: bytes) -> bool:
    try:
        while chunk:
            select.select([], [descriptor], [])
            chunk = chunk[os.write(descriptor, chunk) :]
    except OSError:
        return False
    return True
