"""Telling links and Notion ids from text that only stands where one should."""

import re
from urllib.parse import parse_qs, quote, urlencode, urlsplit

from notion_fleet.base.text import utf16_length

MAX_URL_LENGTH = 2000

_URL = re.compile(r"https?://(?:[\w-]+\.)*[\w-]+(?::(\d{1,5}))?(?:[/?#]\S*)?", re.IGNORECASE)
_ID = r"[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}"
_ID_AT_END = re.compile(rf"(?:^|[/-])({_ID})/?$", re.IGNORECASE)


def is_url(text: str) -> bool:
    found = utf16_length(text) <= MAX_URL_LENGTH and text.isprintable() and _URL.fullmatch(text)
    return bool(found and int(found[1] or 0) < 2**16)


def notion_id(text: str) -> str | None:
    """Gives the 32 hex digits of an id, with or without dashes, or of a URL's page."""
    text = text.strip()
    if "/" in text:
        try:
            url = urlsplit(text)
        except ValueError:
            return None
        # `?p=` names a page opened over the database that the path names.
        text = parse_qs(url.query).get("p", [url.path])[0]
    match = _ID_AT_END.search(text[-200:])
    return match[1].replace("-", "").lower() if match else None


def untitled(url: str) -> str | None:
    """Gives a Notion page's link without the title in it, and None for any other link."""
    page_id = notion_id(url) if is_url(url) else None
    if page_id is None:
        return None
    parts = urlsplit(url)
    folder = parts.path.rstrip("/").rpartition("/")[0]
    return f"{parts.scheme}://{parts.netloc}{folder}/{page_id}"


def run_link(api_url: str, agent_name: str, run_id: str | None = None) -> str:
    """Gives the address of an agent's page on the dashboard, at that run if one is named."""
    page = f"{api_url.rstrip('/')}/dashboard/agent?{urlencode({'name': agent_name})}"
    return f"{page}#run-{quote(run_id, safe='')}" if run_id else page
