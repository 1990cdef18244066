"""`notion-fleet serve`: the routes and the schedules, until it is told to stop."""

import signal
from collections.abc import Awaitable, Callable, Collection, Mapping
from contextlib import closing, suppress
from functools import partial
from urllib.parse import unquote, urlsplit

from aws_lambda_powertools import Logger

from notion_fleet.base.errors import FleetError, NotSetUp, Unavailable
from notion_fleet.base.observability import failure_details
from notion_fleet.intake.pings.recording import agent_of, key_of
from notion_fleet.intake.pings.rules import read_ping
from notion_fleet_local.embedded.asgi import (
    SECONDS_TO_FINISH,
    Submit,
    http_server,
    listen,
    on_threads,
)
from notion_fleet_local.embedded.fleet import EmbeddedFleet, log_to_stderr
from notion_fleet_local.embedded.folder import DataFolder, LastStart
from notion_fleet_local.embedded.group_commit import GroupCommit
from notion_fleet_local.hosting.gateway import Gateway, gateway_says
from notion_fleet_local.hosting.template import load_template
from notion_fleet_local.loopback import HttpRequest, HttpResponse

_LOOPBACK_FOR = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def serve(
    folder: DataFolder,
    address: tuple[str, int],
    variables: Mapping[str, str],
    public_url: str | None,
    on_listening: Callable[[str], None],
) -> None:
    with folder.held(), closing(folder.open_table()) as database:
        try:
            listener = listen(*address)
        except OSError as error:
            raise NotSetUp(
                f"Cannot listen on {address[0]}, port {address[1]}: {error.strerror}."
            ) from None
        url = _url(address[0], listener.getsockname()[1])
        variables = {**variables, "API_URL": public_url or url}
        folder.note_start(LastStart(url=url, variables=variables))

        log = log_to_stderr()
        fleet = EmbeddedFleet(database, variables, log)
        prefix = urlsplit(public_url or url).path
        server = http_server(_dispatcher(fleet, log), prefix, partial(_failure_words, fleet))
        # uvicorn passes a signal on when it has stopped, which would otherwise end the process.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, server.handle_exit)
        fleet.watch(folder.path / "server.alive")
        fleet.start_schedules()
        on_listening(url)
        server.run([listener])
        fleet.finish(SECONDS_TO_FINISH)


def _dispatcher(fleet: EmbeddedFleet, log: Logger) -> Submit:
    """Pings never wait for Notion, nor for a thread behind requests that do."""
    answer = partial(_answer, Gateway(load_template().routes, fleet.functions.invoke), log)
    pings = GroupCommit(fleet.database, answer, partial(_explained, log)).submit
    others = on_threads(answer)
    fleet.functions.load("ping")

    def submit(request: HttpRequest) -> Awaitable[HttpResponse]:
        # A ping that may edit the fleet could keep the event loop for too long.
        is_quick = request.path.startswith("/ping/") and "create" not in request.query
        return pings(request) if is_quick else others(request)

    return submit


def _failure_words(fleet: EmbeddedFleet, request: HttpRequest) -> Collection[str]:
    with suppress(FleetError):  # The ping's own function meets the same error, and answers it.
        invocation = fleet.runtime.begin(SECONDS_TO_FINISH)
        ping = read_ping(unquote(request.path.removeprefix("/ping/")), {}, {})
        if agent := agent_of(invocation.fleet, key_of(invocation, ping), ping):
            return agent.failure_words
    return ()


def _answer(gateway: Gateway, log: Logger, request: HttpRequest) -> HttpResponse:
    try:
        return gateway.route(request)
    except Exception as error:
        return _explained(log, error)


def _explained(log: Logger, error: Exception) -> HttpResponse:
    """Logs an error that a function did not catch, as Lambda would."""
    if isinstance(error, Unavailable):
        log.error("Failed", extra=failure_details(error))
        return HttpResponse.json(503, {"success": False, "error": str(error)})
    log.error("Internal fault", extra=failure_details(error))
    return gateway_says(500, "Internal Server Error")


def _url(host: str, port: int) -> str:
    host = _LOOPBACK_FOR.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
