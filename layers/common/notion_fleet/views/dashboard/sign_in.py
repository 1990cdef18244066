"""The routes that come before a session, and the check that every other route passes."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import urlencode

from notion_fleet.base.errors import Unauthorized
from notion_fleet.fleet.keys import ApiKey
from notion_fleet.views.dashboard.rendering import message, render
from notion_fleet.views.dashboard.sessions import SIGN_IN, Sessions
from notion_fleet.views.dashboard.web import HOME, Page, Visit, redirect

NEW_LINK = f"{HOME}/link"
_SIGN_OUT = f"{HOME}/sign-out"
_OWN_PAGE = re.compile(rf"{HOME}(?:[/?][!-~]*)?")


@dataclass(frozen=True)
class SignIn:
    sessions: Sessions
    visit: Visit

    def guard(self, signed_in: Callable[[str], Page]) -> Page:
        """`signed_in` is given the token that the session's forms must carry."""
        visit, is_post = self.visit, self.visit.method == "POST"
        if visit.headers.get("x-forwarded-proto") == "http" and not visit.is_to_loopback:
            return message(403, "The dashboard needs https", "Plain http would expose your key.")
        if is_post and visit.is_from_another_site:
            return message(403, "Nothing was done", "That request came from another site.")
        if visit.path == SIGN_IN:
            # A GET uses nothing up, since mail scanners and chat previews follow links.
            return self._sign_in() if is_post else self._form(200, link=visit.query.get("link"))
        if is_post and visit.path == NEW_LINK:
            return self._new_link()
        token = visit.cookie(self._cookie_name)
        if not self.sessions.is_open(token):
            return self._signed_out()
        if is_post and visit.path == _SIGN_OUT:
            self.sessions.end(token)
            return redirect(SIGN_IN, self._cookie("", 0))
        return signed_in(ApiKey.hash_of(f"forms {token}"))

    def _sign_in(self) -> Page:
        form, sessions = self.visit.form, self.sessions
        try:
            if link := form.get("link"):
                session = sessions.begin_by_link(link)
            else:
                session = sessions.begin(sessions.operator_key(form.get("key", "")))
        except Unauthorized as error:
            return self._form(401, error=str(error))
        seconds = int((session.valid_until - sessions.now).total_seconds())
        return redirect(self._next, self._cookie(session.token, seconds))

    def _signed_out(self) -> Page:
        visit = self.visit
        if visit.method == "POST":
            return self._form(401, error="Your session has ended, so nothing was done.")
        wanted = f"{visit.path}?{visit.raw_query}".removesuffix("?")
        return redirect(SIGN_IN if wanted == HOME else f"{SIGN_IN}?{urlencode({'next': wanted})}")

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
        return render(status, "sign_in.html", link=link, error=error, next=self._next)

    @property
    def _next(self) -> str:
        wanted = self.visit.form.get("next") or self.visit.query.get("next", "")
        return wanted if _OWN_PAGE.fullmatch(wanted) else HOME

    @property
    def _is_secure(self) -> bool:
        """Safari drops a Secure cookie that comes over http, even from loopback."""
        is_https = self.visit.headers.get("x-forwarded-proto") == "https"
        return is_https or not self.visit.is_to_loopback

    @property
    def _cookie_name(self) -> str:
        return "__Host-fleet-session" if self._is_secure else "fleet-session"

    def _cookie(self, token: str, seconds: int) -> str:
        # Lax, so that a link in an alert arrives signed in. No GET changes anything.
        scope = "Path=/; Secure" if self._is_secure else f"Path={HOME}"
        return f"{self._cookie_name}={token}; Max-Age={seconds}; {scope}; HttpOnly; SameSite=Lax"
