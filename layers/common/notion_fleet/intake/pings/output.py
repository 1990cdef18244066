"""A job's output: reading it from a ping's body, and finding the line that says what went wrong."""

import re
from collections.abc import Callable, Collection
from email.message import Message

import webencodings

from notion_fleet.base.bidi import directions_closed
from notion_fleet.base.masking import MASK, masked
from notion_fleet.monitor.runs.rules.suspicion import words_in

OUTPUT_BYTES = 10_000

# This is more than is kept, so that the cut splits no credential.
MASKED_LENGTH = 5 * OUTPUT_BYTES
_COLOURS_AND_CONTROLS = re.compile(
    r"\x1b(?:\[[\d;:?]*[A-Za-z]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\(B)|[\x00-\x08\x0b-\x1f\x7f-\x9f]"
)
_TROUBLE = re.compile(
    r"(?<!\bno )(?<!\b0 )(?:error|exception)s?\b|(?<!\b0 )\bfail|n't\b"
    r"|\b(?:fatal|critical|panic|cannot|not|no (?:such|space|route)|unable|denied|refused|invalid"
    r"|missing|timed out|timeout|killed|expired|exceeded|full|out of|unbound|segmentation)\b",
    re.IGNORECASE,
)
_COMMAND_FAILED = re.compile(r"non-zero exit status|^make\S*: \*\*\* \[")
# Wrappers add these after the cause. An indented line continues another, as in a stack trace.
_AFTERWORD = re.compile(
    r"^\s|^\[runitor\]|healthchecks|^Traceback |^Error running actions|previous errors"
    r"|^rsync error: |^terminating with "
    r"|^\W*(?:\w+ ){0,4}exit(?:ed with)? (?:status|code):? \d+\W*$",
    re.IGNORECASE,
)


def decoder(content_type: str) -> Callable[[bytes, bool], str]:
    """Gives a function of a body's next bytes, and of whether they are its last."""
    headers = Message()
    headers["Content-Type"] = content_type
    declared = webencodings.lookup(headers.get_content_charset("").replace("latin-", "latin"))
    decode: Callable[[bytes, bool], str]
    decode = webencodings.IncrementalDecoder(declared or webencodings.UTF8).decode
    return decode


def words_in_output(text: str, words: Collection[str]) -> tuple[str, ...]:
    """Gives the first of the words that it has. With no words, a long text costs nothing."""
    return words_in(_plain(text), words)[:1] if words else ()


def _plain(text: str) -> str:
    return _COLOURS_AND_CONTROLS.sub("", re.sub("\r\n?", "\n", text))


def kept_end(text: str, secret: str = "") -> str:
    """Gives the end of a job's output as plain text, without credentials or the ping's `secret`."""
    text = _plain(text[-MASKED_LENGTH:])
    if secret:
        text = re.sub(re.escape(secret), MASK, text, flags=re.IGNORECASE)
    return directions_closed(last_bytes(masked(text)))


def last_bytes(text: str) -> str:
    """Gives as much of its end as a run keeps, without splitting a character."""
    return text.encode()[-OUTPUT_BYTES:].decode(errors="ignore")


def cause_in(output: str) -> str | None:
    """Gives the last of the lines that say most about a failure."""
    lines = [line for line in output.splitlines() if line.strip()]
    return max(reversed(lines), key=_how_telling).strip() if lines else None


def _how_telling(line: str) -> int:
    """Ranks a line: a cause is highest, then a failed command, and then any other."""
    if _AFTERWORD.search(line):
        return 0
    if _COMMAND_FAILED.search(line):
        return 2
    return 3 if _TROUBLE.search(line) else 1
