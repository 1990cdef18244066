"""Why a channel did not take a message."""

import re
import ssl
from urllib.parse import unquote

from notion_fleet.base.masking import MASK, masked
from notion_fleet.base.text import clip, one_line

_DETAIL_LENGTH = 300


class NotSent(Exception):
    """The message is in our own words, and may be stored and sent to other channels.

    The `detail` is a service's or a library's, and only `channels test` shows it.
    """

    def __init__(
        self, cause: str, status: int = 0, retry_after: float = 0, detail: str = ""
    ) -> None:
        super().__init__(cause)
        self.retry_after, self.detail = retry_after, detail
        self.is_final = status in (404, 410)
        self.is_about_the_alert = status in (400, 413, 422)


def not_reached(error: BaseException, address: str) -> NotSent:
    root = error
    while not isinstance(root, ssl.SSLError) and (deeper := root.__cause__ or root.__context__):
        root = deeper
    if isinstance(root, ssl.SSLCertVerificationError):
        detail = without_address(root.verify_message, address)
        return NotSent("Its certificate is not trusted.", detail=detail)
    cause = f"It could not be reached ({type(error).__name__})."
    return NotSent(cause, detail=without_address(str(root), address))


def without_address(text: str, address: str) -> str:
    """Gives one printable line with the address masked, since a server may echo it."""
    secret = address.partition("://")[2]
    parts = {form for each in re.split("[/:@?&=#]", secret) for form in (each, unquote(each))}
    for part in sorted((each for each in parts if len(each) > 3), key=len, reverse=True):
        text = text.replace(part, MASK)
    return clip("".join(filter(str.isprintable, one_line(masked(text)))), _DETAIL_LENGTH)
