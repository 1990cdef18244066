"""The routes that come before a session, and the check that every other route passes."""

import json
import re
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import urlencode

from notion_fleet.base.errors import Unauthorized
from notion_fleet.base.text import fingerprint
from notion_fleet.views.dashboard.rendering import message, render
from notion_fleet.views.dashboard.sessions import SIGN_IN, Sessions, Visitor
from notion_fleet.views.dashboard.web import HOME, Page, Visit, redirect

NEW_LINK = f"{HOME}/link"
_SIGN_OUT = f"{HOME}/sign-out"
_OWN_PAGE = re.compile(rf"{HOME}(?:[/?][!-~]*)?")
_PORT = re.compile(r":\d+$")


@dataclass(frozen=True)
class SignIn:
    sessions: Sessions
    visit: Visit

    def guard(self, signed_in: Callable[[Visitor], Page]) -> Page:
        visit, is_post = self.visit, self.visit.method == "POST"
        if visit.path == "/":
            return redirect(visit.home)
        if visit.headers.get("x-forwarded-proto") == "http" and not visit.is_to_loopback:
            why = "Plain http would expose your key."
            return message(visit, 403, "The dashboard needs https", why)
        if is_post and visit.is_from_another_site:
            return message(visit, 403, "Nothing was done", "That request came from another site.")
        if visit.path == SIGN_IN:
            # A GET uses nothing up, since mail scanners and chat previews follow links.
            return self._sign_in() if is_post else self._form(200, link=visit.query.get("link"))
        if is_post and visit.path == NEW_LINK:
            return self._new_link()
        visitor = self.sessions.visitor(self._token)
        if visitor is None:
            return self._signed_out()
        if is_post and visit.path == _SIGN_OUT:
            self.sessions.end(self._token)
            return redirect(visit.prefix + SIGN_IN, self._cookie("", 0))
        return signed_in(visitor)

    def _sign_in(self) -> Page:
        form, sessions, wanted = self.visit.form, self.sessions, self.visit.prefix + self._next
        try:
            if form["link"]:
                session = sessions.begin_by_link(form["link"], form["nonce"])
            else:
                session = sessions.begin(sessions.operator_key(form["key"]))
        except Unauthorized as error:
            is_in_already = form["link"] and sessions.visitor(self._token)
            return redirect(wanted) if is_in_already else self._form(401, error=str(error))
        seconds = int((session.valid_until - sessions.now).total_seconds())
        return redirect(wanted, self._cookie(session.token, seconds))

    def _signed_out(self) -> Page:
        visit = self.visit
        if visit.method == "POST":
            return self._form(401, error="Your session has ended, so nothing was done.")
        wanted = f"{visit.path}?{visit.raw_query}".removesuffix("?")
        query = "" if wanted == HOME else f"?{urlencode({'next': wanted})}"
        return redirect(f"{visit.prefix}{SIGN_IN}{query}")

    def _new_link(self) -> Page:
        secret = self.visit.headers.get("authorization", "").partition(" ")[2]
        try:
            path = self.sessions.new_link(self.sessions.operator_key(secret))
            status, reply = 200, {"success": True, "path": path}
        except Unauthorized as error:
            status, reply = 401, {"success": False, "error": str(error)}
        headers = {"Content-Type": "application/json", "Cache-Control": "no-store"}
        return Page(status, json.dumps(reply), headers)

    def _form(self, status: int, link: str | None = None, error: str | None = None) -> Page:
        return render(
            self.visit,
            status,
            "sign_in.html",
            link=link,
            nonce=secrets.token_urlsafe(16),
            error=error,
            next=self._next,
            unsent=self.visit.form["answer"],
        )

    @property
    def _next(self) -> str:
        wanted = self.visit.form["next"] or self.visit.query.get("next", "")
        return wanted if _OWN_PAGE.fullmatch(wanted) else HOME

    @property
    def _token(self) -> str:
        return self.visit.cookie(self._cookie_name)

    @property
    def _is_secure(self) -> bool:
        """Safari drops a Secure cookie that comes over http, even from loopback."""
        is_https = self.visit.headers.get("x-forwarded-proto") == "https"
        return is_https or not self.visit.is_to_loopback

    @property
    def _cookie_name(self) -> str:
        """A host's cookies go to all its ports, so the name tells its fleets apart."""
        visit = self.visit
        port = _PORT.search(visit.headers.get("host", ""))
        own = f"-{fingerprint(port and port[0], visit.prefix)[:8]}" if port or visit.prefix else ""
        kind = "" if not self._is_secure else "__Secure-" if visit.prefix else "__Host-"
        return f"{kind}fleet-session{own}"

    def _cookie(self, token: str, seconds: int) -> str:
        name = self._cookie_name
        path = "/" if name.startswith("__Host-") else self.visit.home
        scope = f"Path={path}; Secure" if self._is_secure else f"Path={path}"
        # Lax, so that a link in an alert arrives signed in. No GET changes anything.
        return f"{name}={token}; Max-Age={seconds}; {scope}; HttpOnly; SameSite=Lax"
