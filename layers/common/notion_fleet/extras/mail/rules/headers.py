"""What a mail's headers say: who sent it, and whether it is a DMARC report."""

import re
from contextlib import suppress
from email.errors import HeaderParseError
from email.header import decode_header, make_header

from notion_fleet.base.text import bare, one_line

_LONGEST_HEADER = 2000
_QUOTED_OR_COMMENT = r'"(?:[^"\\]|\\.)*"|\((?:[^()\\]|\\.)*\)'
# Google writes "Report domain:", and Microsoft and mail filters put a [tag] in front.
_DMARC_SUBJECT = r"(?i)(?:\[[^\]]*\] ?)*Report Domain: ?\S+ Submitter: ?\S"


def decoded(header: str) -> str:
    """Decodes the header's RFC 2047 words, if they can be decoded."""
    with suppress(HeaderParseError, LookupError, ValueError):
        return str(make_header(decode_header(header)))
    return header


def from_header(sent: object) -> object:
    """Mail APIs give the sender as an object, or as a list of one."""
    if isinstance(sent, list):
        return ", ".join(str(from_header(each) or "") for each in sent)
    if isinstance(sent, dict):
        keys = ("address", "email", "emailaddress", "value")
        return from_header(next((v for key, v in sent.items() if bare(key) in keys), None))
    return sent


def sender_address(header: str) -> str | None:
    """Gives the address in a From header, or None unless there is exactly one.

    The sender chooses the display name freely, so it is never decoded or searched.
    """
    if len(header) > _LONGEST_HEADER:
        return None
    rest = re.sub(_QUOTED_OR_COMMENT, " ", header)
    addresses = [each.strip() for each in re.findall(r"<([^<>]*)>", rest) or [rest]]
    is_one = len(addresses) == 1 and re.fullmatch(r"[^\s@,]+@[^\s@,]+", addresses[0])
    return addresses[0] if is_one else None


def is_dmarc_report(subject: str) -> bool:
    return re.match(_DMARC_SUBJECT, one_line(decoded(subject[:_LONGEST_HEADER]))) is not None
