"""Attachments' names, and the documents among them that must not be missed."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import unquote

import regex

from notion_fleet.base.text import bare
from notion_fleet.extras.mail.rules.headers import decoded
from notion_fleet.extras.mail.settings import MailSettings

_LONGEST_NAME = 1000  # an encoded name of 255 characters fits
# These find the ends of words: within SignedContractV2 or ACMEInvoice, and elsewhere.
_WORD_BREAK = r"(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll})|(?<=\p{L})(?=\d)|[^\p{L}\p{M}\d]+"


def file_name(attachment: object) -> str:
    """Gives "" for a part with no name, such as an inline image or the mail's own body."""
    if isinstance(attachment, dict):
        names = (value for key, value in attachment.items() if bare(key) in ("name", "filename"))
        attachment = next(filter(None, names), "")
    name = str(attachment)[-_LONGEST_NAME:]
    if encoded := re.fullmatch(r"([\w-]+)'[\w-]*'(.*%.*)", name):  # RFC 2231
        with suppress(LookupError, ValueError):
            return unquote(encoded[2], encoded[1])
    return decoded(name)


def document_to_flag(
    names: Iterable[str], score: float | None, settings: MailSettings
) -> str | None:
    is_important = score is not None and score >= settings.document_score
    return document_among(names, settings) if is_important else None


def document_among(names: Iterable[str], settings: MailSettings) -> str | None:
    # The match must end a word: "subcontract.pdf" counts, and "CONTRACTOR.JPG" does not.
    endings = [_words(word + plural) for word in settings.document_words for plural in ("", "s")]
    wanted = [each for each in endings if each.strip()]
    return next((name for name in names if any(map(_words(name).__contains__, wanted))), None)


def _words(text: str) -> str:
    """Gives the name's words in lower case, each followed by one space."""
    visible = regex.sub(r"\p{Cf}", "", unicodedata.normalize("NFKC", text))
    return "".join(f"{word} " for word in regex.split(_WORD_BREAK, visible) if word).casefold()
