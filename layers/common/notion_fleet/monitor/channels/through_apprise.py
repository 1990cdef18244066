"""Sending through Apprise, which knows SMTP and over a hundred services.

Importing it takes most of a second, so only a fleet with such a channel imports this module.
"""

import logging
import re
from collections.abc import Callable
from functools import partial

from apprise import Apprise, AppriseAsset, NotifyBase, NotifyType, OverflowMode
from apprise.plugins.email import NotifyEmail
from apprise.result import AppriseResult

from notion_fleet.monitor.channels.failure import NotSent, without_address
from notion_fleet.monitor.channels.rules.alert import Alert
from notion_fleet.monitor.channels.rules.formats import inert, packed

_ASSET = AppriseAsset(app_id="notion-fleet", app_desc="notion-fleet", http_redirects=False)
_DETAILS = (
    "Socket Exception: ",
    "Response Details:",
)  # Apprise logs a failure's cause under these.

# Its log can quote an address, so only the result of a call gets to see it.
_log = logging.getLogger("apprise")
_log.propagate = False
_log.addHandler(logging.NullHandler())
_log.setLevel(logging.DEBUG)


def is_known(url: str) -> bool:
    return Apprise.instantiate(url, _ASSET) is not None


def unencrypted_host(url: str) -> str | None:
    """Gives the host, if the URL chooses the plain one of a service's two protocols."""
    service = _service(url)
    if service.secure or not (service.protocol and service.secure_protocol):
        return None
    return str(getattr(service, "smtp_host", None) or service.host).strip("[]")


def parts(url: str, alert: Alert) -> list[Callable[[float], None]]:
    service = _service(url)
    as_text: Callable[[str], str] = str if isinstance(service, NotifyEmail) else inert
    title = as_text(alert.subject) if service.title_maxlen else ""
    kind = NotifyType.SUCCESS if alert.is_all_clear else NotifyType.FAILURE
    bodies = packed(alert, service.body_maxlen, as_text)
    return [partial(_send, url, title, body, kind) for body in bodies]


def _service(url: str) -> NotifyBase:
    service = Apprise.instantiate(url, _ASSET)
    if service is None:
        raise NotSent("This version of Apprise does not take its address.")
    return service


def _send(url: str, title: str, body: str, kind: NotifyType, seconds: float) -> None:
    service, sender = _service(url), Apprise(asset=_ASSET)
    service.overflow_mode = OverflowMode.SPLIT  # Its own escaping can make a body too long.
    service.socket_connect_timeout = service.socket_read_timeout = seconds
    sender.add(service)
    result = sender.notify(
        body, title, kind, body_format="text", timeout=seconds, log_level=logging.DEBUG
    )
    with result:
        if not result:
            raise _failure(result, url)


def _failure(result: AppriseResult, url: str) -> NotSent:
    if result.timeout_count:
        return NotSent("It did not answer in time.")
    logs = list(result.logs())
    warnings = " ".join(each.message for each in logs if each.level in ("WARNING", "ERROR"))
    details = [m.partition(":")[2] for each in logs if (m := each.message).startswith(_DETAILS)]
    detail = without_address(" ".join(details) or warnings, url)
    if answer := re.search(r"error=(\d{3})\b", warnings):
        return NotSent(f"It answered {answer[1]}.", int(answer[1]), detail=detail)
    return NotSent("Apprise could not send it.", detail=detail)
