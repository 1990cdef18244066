"""What `serve` does with idle connections, and with a ping's body of any size."""

import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from queue import Queue

import httpx
import pytest

from notion_fleet.intake.pings.output import kept_end
from notion_fleet_local.embedded import asgi, connections
from notion_fleet_local.loopback import HttpResponse
from tests.support.served import Served

pytestmark = pytest.mark.slow


@pytest.fixture
def server():
    """Its address, and the requests that have reached the application."""
    requests, listener = Queue(), asgi.listen("127.0.0.1", 0)
    served = asgi.http_server(asgi.on_threads(lambda r: requests.put(r) or HttpResponse(200, b"")))
    thread = threading.Thread(target=served.run, args=[[listener]])
    thread.start()
    yield listener.getsockname(), requests
    served.should_exit = True
    thread.join()


def post(address, path, body=b""):
    url = f"http://{address[0]}:{address[1]}{path}"
    return httpx.post(url, content=body, trust_env=False, verify=False, timeout=30).status_code


@pytest.mark.parametrize("sent", [b"", b"GET /pi", b"GET / HTTP/1.1\r\nHost: a\r\n\r\n"])
def test_520_idle_connections_lock_no_ping_out(server, sent):
    address, _ = server
    with ExitStack() as stack:
        for _ in range(520):
            stack.enter_context(idle := socket.create_connection(address, 5)).sendall(sent)
            if sent.endswith(b"\n"):
                idle.recv(999)

        assert post(address, "/ping/a") == 200


@pytest.mark.parametrize("sent", [b"", b"GET /pi"])
def test_a_connection_that_sends_no_request_is_closed(server, monkeypatch, sent):
    monkeypatch.setattr(connections, "SECONDS_FOR_A_REQUEST", 0.05)
    with socket.create_connection(server[0], 5) as idle:
        idle.sendall(sent)

        assert idle.recv(1) == b""


@pytest.mark.parametrize("ending", ["stalls", "breaks off"])
def test_a_ping_counts_though_its_body_never_ends(server, monkeypatch, ending):
    monkeypatch.setattr(connections, "SECONDS_FOR_A_REQUEST", 0.2)
    monkeypatch.setattr(asgi, "_SECONDS_FOR_A_BODY", 0.3)
    address, requests = server
    with socket.create_connection(address, 5) as client:
        client.sendall(b"POST /ping/a/1 HTTP/1.1\r\nHost: a\r\nContent-Length: 99\r\n\r\nfull")
        if ending == "stalls":
            assert client.recv(12) == b"HTTP/1.1 200"

    request = requests.get(timeout=5)
    assert (request.path, request.body.endswith(b"cut off here.]")) == ("/ping/a/1", True)


def test_a_long_body_has_as_long_as_it_keeps_coming(server, monkeypatch):
    monkeypatch.setattr(asgi, "_SECONDS_FOR_A_BODY", 2)

    def slowly():
        for _ in range(25):
            time.sleep(0.1)
            yield b"copying\n" * 1000
        yield b"done"

    post(server[0], "/ping/a", slowly())

    assert server[1].get(timeout=5).body.endswith(b"done")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_the_tail_of_a_long_ping_reads_as_the_whole_would(server, encoding):
    (address, requests), body = server, ("ein Satz\n" * 99_999 + "Träger voll").encode(encoding)

    post(address, "/ping/a/1", (body[n : n + 7001] for n in range(0, len(body), 7001)))

    tail = requests.get().body
    assert len(tail) < 200_000
    assert kept_end(tail.decode()) == kept_end(body.decode(encoding))


@pytest.mark.skipif(not Path("/proc/self").exists(), reason="It reads memory use from /proc.")
def test_7_mb_of_output_is_a_failure_and_sixty_of_them_take_little_memory(folder, variables, cli):
    def peak_mb():
        status = Path(f"/proc/{served.process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1000

    output = b"copying\n" * 875_000 + b"disk full"
    with Served(folder, variables) as served, ThreadPoolExecutor(60) as pool:
        url = cli("keys", "create", "Inbox Manager", "--ping").out.strip()
        assert served.http.post(f"{url}/1", content=output).status_code == 200
        (run,) = cli("history", "Inbox Manager", "--json").json["runs"]
        assert (run["outcome"], "disk full" in str(run)) == ("failed", True)

        before = peak_mb()
        answers = pool.map(lambda _: served.http.post("/ping/wrong/1", content=output), range(60))

        assert {each.status_code for each in answers} == {404}
        assert peak_mb() - before < 80


@pytest.mark.parametrize("prefix", ["", "/fleet"])
def test_a_failure_word_is_found_anywhere_in_7_mb(folder, variables, cli, prefix):
    Path("fleet.toml").write_text('[[agents]]\nname = "Job"\nfailure_words = ["rate limit"]\n')
    lines = b"copying\n" * 440_000
    with Served(folder, variables, "--public-url", f"http://127.0.0.1{prefix}") as served:
        assert cli("apply", "--yes").code == 0
        secret = cli("keys", "create", "Job", "--ping").out.strip().rpartition("/")[2]

        def state_after(output):
            assert served.http.post(f"{prefix}/ping/{secret}", content=output).status_code == 200
            return cli("status", "--json").json["agents"][0]["state"]

        assert state_after(lines + lines) == "ok"
        assert state_after(lines + b"Rate  \x1b[1mLimit\n" + lines) == "suspect"
        assert "limit" not in cli("history", "Job", "--json").json["runs"][0]["output"]


def test_a_ping_counts_though_its_body_is_not_in_its_charset(server):
    (host, port), requests = server
    headers = {"Content-Type": "text/plain; charset=iso-2022-jp"}
    body = b"abc\x1b" + b"$" * 12
    httpx.post(f"http://{host}:{port}/ping/a/1", content=body, headers=headers, trust_env=False)

    assert requests.get(timeout=5).path == "/ping/a/1"
