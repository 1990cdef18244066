import uuid

import pytest

from notion_fleet_local.setup.keys import list_keys, revoke_key
from tests.support.watching import alert_lines, state

BACKUP = "Backup"


@pytest.mark.parametrize(
    ("method", "suffix", "then"),
    [
        *((method, "", "ok") for method in ("GET", "HEAD", "POST")),
        ("GET", "/", "ok"),
        ("POST", "/0", "ok"),
        ("GET", "/start", "running"),
        ("POST", "/fail", "failed"),
        ("GET", "/1", "failed"),
        *(("GET", f"/{status}", "failed") for status in (255, 256, -9, 3221225477)),
        ("GET", "/-0", "ok"),
        ("POST", "/log", "new"),
    ],
)
def test_each_signal_means_what_it_does_to_healthchecks(box, address, method, suffix, then):
    box.clear_calls()

    answer = box.http.request(method, address + suffix)

    assert (answer.status_code, answer.text) == (200, "" if method == "HEAD" else "OK")
    assert (state(box, BACKUP), box.notion.calls) == (then, [])


def test_what_is_no_ping_is_refused_and_changes_nothing(box, address):
    unknown = f"{box.sandbox.url}/ping/{uuid.uuid4()}"
    urls = (unknown, f"{address}/done", f"{address}/1.5", f"{address}?rid=7")

    answers = [box.http.get(url) for url in urls]

    assert [answer.status_code for answer in answers] == [404, 404, 404, 400]
    assert (answers[0].text, state(box, BACKUP)) == ("not found", "new")


def test_a_ping_is_a_run_like_any_other(box, address, runs):
    box.tick()
    assert state(box, BACKUP, "2027-01-13 10:01") == "missing"

    box.http.get(f"{address}/start")
    box.clock.advance(minutes=2)
    box.http.get(address)

    assert (state(box, BACKUP), box.check(BACKUP)["degraded"]) == ("ok", False)
    assert box.check(BACKUP)["warnings"] == []
    assert [(r["origin"], r["duration_seconds"], r["page_url"]) for r in runs()] == [
        ("ping", pytest.approx(120, abs=3), None)
    ]


def test_a_failure_keeps_the_end_of_its_output_and_the_alert_has_its_last_line(box, address, runs):
    output = b"\xfe\xfe noise\n" * 40_000 + b"\x1b[31mborg: disk full\x1b[0m\r\n"

    box.http.post(address, content=b"A good run's output")
    answer = box.http.post(f"{address}/2", content=output)
    box.tick()

    good, failed = (run["output"] for run in runs())
    assert (good, failed[-24:]) == ("A good run's output", "� noise\nborg: disk full\n")
    assert len(failed) <= int(answer.headers["Ping-Body-Limit"])
    assert "Exit status 2: borg: disk full" in box.alerts[0]["message"]
    assert "disk full" not in box.logs


def test_a_personal_jobs_output_stays_out_of_alerts_and_work_agents_replies(box, address_of, runs):
    box.http.post(f"{address_of('Diary')}/fail", content="Biopsy")
    box.tick()

    assert (len(alert_lines(box, "Diary")), "Biopsy" in str(box.alerts)) == (1, False)
    assert [runs("Diary", **key)[0]["output"] for key in ({}, {"key": box.key_for(BACKUP)})] == [
        "Biopsy",
        None,
    ]


def test_an_id_pairs_a_start_with_its_end_when_runs_overlap(box, address, runs):
    hangs, slow, quick = ({"rid": str(uuid.uuid4())} for _ in range(3))
    steps = [("/start", hangs), ("/start", slow), ("/start", quick), ("", quick), ("", slow)]
    for suffix, rid in steps:
        box.clock.advance(minutes=1)
        for _ in ("sent", "sent again"):
            box.http.get(address + suffix, params=rid)

    assert [round(run["duration_seconds"] / 60) for run in runs()] == [1, 3]
    assert state(box, BACKUP) == "running"
    assert state(box, BACKUP, "2027-01-13 09:07") == "timed_out"


@pytest.mark.dynamodb
def test_an_address_can_only_ping_is_stored_hashed_never_logged_and_can_be_revoked(box, address):
    secret = address.rpartition("/")[2]
    box.http.get(address)
    table = box.sandbox.operator.platform.aws("dynamodb").scan(TableName=box.sandbox.stack_name)

    assert box.post("get-fleet-status", key=secret).status == 403
    assert box.http.get(f"/ping/{box.key_for(BACKUP)}").status_code == 404
    assert secret not in str(table) + box.logs + str(list_keys(box.sandbox.operator))

    revoke_key(box.sandbox.operator, address)
    assert box.http.get(address).status_code == 404


def test_a_removed_agents_address_stays_dead_when_its_name_is_reused(box, address):
    box.apply()
    box.apply(append=f'[[agents]]\nname = "{BACKUP}"')

    assert box.http.get(address).status_code == 404


def test_each_address_has_room_for_a_burst_and_then_a_rate(box, address_of, runs):
    flooding, other = address_of(BACKUP), address_of(BACKUP)
    box.clock.set(began := box.clock.now())

    def status(url):
        box.clock.set(began)
        return box.http.get(url).status_code

    statuses = [status(flooding) for _ in range(123)]

    assert (statuses[:100], statuses[-1], status(other)) == ([200] * 100, 429, 200)
    assert len(runs()) == statuses.count(200) + 1
    box.clock.advance(seconds=2)
    assert box.http.get(flooding).status_code == 200


def test_a_job_that_uses_its_id_again_is_heard_each_time(box, address):
    rid = {"rid": str(uuid.uuid4())}
    steps = [("/start", "running"), ("/fail", "failed"), ("/start", "running"), ("", "ok")]
    for suffix, then in [*steps, ("/fail", "failed"), ("", "failed")]:  # One run has its worst.
        box.clock.advance(seconds=10)
        box.http.get(address + suffix, params=rid)
        assert state(box, BACKUP) == then

    box.at("2027-01-13 09:00")
    box.http.get(address, params=rid)
    assert state(box, BACKUP, "2027-01-13 11:00") == "ok"


def test_a_failure_is_heard_even_when_the_address_has_used_up_its_rate(box, address):
    box.apply(f'[pings]\nburst = 2\nper_minute = 1\n[[agents]]\nname = "{BACKUP}"')
    sent = ("", "/log", "", "", "/fail", "/fail", "")

    statuses = [box.http.get(address + suffix).status_code for suffix in sent]

    assert (statuses, state(box, BACKUP)) == ([200, 200, 200, 429, 200, 429, 429], "failed")


def test_a_slow_run_does_not_close_the_failure_of_one_that_began_after_it(box, address):
    slow, fails, next_one = ({"rid": str(uuid.uuid4())} for _ in range(3))

    def send(*steps):
        for suffix, rid in steps:
            box.clock.advance(seconds=10)
            box.http.get(address + suffix, params=rid)
        return state(box, BACKUP), box.check(BACKUP)["degraded"]

    send(("/start", slow), ("/start", fails), ("/fail", fails))
    assert send(("", slow)) == ("failed", True)
    assert send(("/start", next_one), ("", next_one)) == ("ok", False)
