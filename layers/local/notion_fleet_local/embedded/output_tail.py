"""Reading a job's output of any length in little memory."""

from collections.abc import Callable, Collection
from functools import cache

from notion_fleet.intake.pings.output import MASKED_LENGTH, decoder, words_in_output
from notion_fleet.monitor.runs.rules.suspicion import CUT_OFF


class OutputTail:
    """Keeps the end of the text, and the failure words in the part that it drops."""

    def __init__(self, content_type: str, failure_words: Callable[[], Collection[str]]) -> None:
        self._decode, self._failure_words = decoder(content_type), cache(failure_words)
        self._text = ""
        self._found: set[str] = set()

    def add(self, chunk: bytes) -> None:
        self._text += self._decode(chunk, False)
        if len(self._text) > 3 * MASKED_LENGTH:
            self._found.update(words_in_output(self._text, self._failure_words()))
            self._text = self._text[-MASKED_LENGTH:]

    def cut_off(self) -> None:
        self._text += f"\n{CUT_OFF}"

    def as_utf8(self) -> bytes:
        """The words come first, where they are searched but not kept as the run's output."""
        return "\n".join([*self._found, self._text + self._decode(b"", True)]).encode()
