"""Checking the address of a new channel. No message here repeats it."""

import base64
import secrets
from ipaddress import ip_address

import httpx

from notion_fleet.base.errors import InvalidRequest
from notion_fleet.base.links import MAX_URL_LENGTH
from notion_fleet.monitor.channels.rules.formats import KINDS, SECRET_PREFIX, Address, ntfy_parts

_LAN_DOMAINS = (".local", ".lan", ".home", ".home.arpa", ".internal")


def read_address(kind: str, text: str, *, allow_http: bool) -> Address:
    known = next((each for each in KINDS if each == kind), None)
    if known is None:
        raise InvalidRequest(f"The kind comes first, and is one of {', '.join(KINDS)}.")
    if len(text) > MAX_URL_LENGTH or not (text.isascii() and text.isprintable()) or " " in text:
        raise InvalidRequest("The address must be one URL, such as an https one, with no spaces.")
    host = _unencrypted_apprise_host(text) if known == "apprise" else _unencrypted_host(text)
    if host and not _is_loopback(host) and not (allow_http and _is_on_the_lan(host)):
        secure = "use TLS, as mailtos:// does" if known == "apprise" else "be an https URL"
        raise InvalidRequest(
            f"The address must {secure}, unless it is on this machine's loopback. "
            "For a private address or a local name on your LAN, add --allow-http."
        )
    if known == "ntfy" and not ntfy_parts(text)[1]:
        raise InvalidRequest("An ntfy address ends with its topic, as in https://ntfy.sh/my-topic.")
    key = base64.b64encode(secrets.token_bytes(32)).decode()
    secret = SECRET_PREFIX + key if known == "webhook" else None
    return Address(kind=known, url=text, signing_secret=secret)


def _unencrypted_host(text: str) -> str | None:
    try:
        url = httpx.URL(text)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise InvalidRequest("The address must be an https URL.")
    return url.host if url.scheme == "http" else None


def _unencrypted_apprise_host(text: str) -> str | None:
    from notion_fleet.monitor.channels import through_apprise

    if not through_apprise.is_known(text):
        raise InvalidRequest(
            "Apprise does not take that URL. One for email looks like "
            "mailtos://user:password@example.com?smtp=mail.example.com&to=me@example.com"
        )
    return through_apprise.unencrypted_host(text)


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _is_on_the_lan(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return (host[0].isalpha() and "." not in host) or host.endswith(_LAN_DOMAINS)
    return not (address.is_global or address.is_link_local)
