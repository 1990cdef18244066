"""Sending a job's pings. No failure here reaches the job, and no message repeats the address."""

import sys
import time
import uuid
from contextlib import suppress
from threading import Thread
from urllib.parse import urlsplit

_SECONDS_A_TRY = 5
_PAUSES = (0, 0.5, 1.5)  # One of these comes before each try of the last ping.
_SECONDS_IN_ALL = 12  # Reporting delays the exit by at most this long.


class Reporter:
    def __init__(self, address: str) -> None:
        self._address, self._run_id = address.strip(), uuid.uuid4()
        self._failure: str | None = "it did not answer"
        self._starting = Thread(target=self._send, args=("start", b""), daemon=True)

    def start(self) -> None:
        """The job does not wait for this."""
        self._starting.start()

    def finish(self, status: int, output: bytes) -> None:
        # A thread can be given up on, which a look-up in the DNS cannot.
        ending = Thread(target=self._end, args=(status, output), daemon=True)
        ending.start()
        ending.join(_SECONDS_IN_ALL)
        if self._failure:
            with suppress(OSError):
                print(f"notion-fleet run: not reported, since {self._failure}", file=sys.stderr)

    def _end(self, status: int, output: bytes) -> None:
        self._starting.join(_SECONDS_A_TRY)
        for pause in _PAUSES:
            time.sleep(pause)
            self._failure, may_pass = self._send(str(status), output)
            if not may_pass:
                return

    def _send(self, ending: str, body: bytes) -> tuple[str | None, bool]:
        """Gives the cause of a failure, and whether another try could succeed."""
        # This is imported here, while the job is already running.
        from urllib.error import HTTPError
        from urllib.request import Request, urlopen

        if not self._address.startswith(("http://", "https://")):
            return "--ping is no http(s) address", False
        try:
            address = urlsplit(self._address)
            url = address._replace(
                path=f"{address.path.rstrip('/')}/{ending}",
                query=f"{address.query}&rid={self._run_id}".lstrip("&"),
            )
            request = Request(url.geturl(), body, {"Content-Type": "text/plain"})
            urlopen(request, timeout=_SECONDS_A_TRY).close()
        except HTTPError as error:
            return f"it answered {error.code}", error.code >= 500 or error.code == 429
        except Exception as error:
            return f"it could not be reached ({type(error).__name__})", True
        return None, False
