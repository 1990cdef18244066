import pytest

SYNC = "GitHub Insyncerator"  # daily at 08:00


def status(box, at=None):
    box.tick(at)
    return box.ok("get-fleet-status", agent_names=[SYNC])["agents"][0]


def pause(box, **more):
    return box.ok("pause-agent", agent_name=SYNC, **more)


def start(box):
    return box.ok("start-agent-run", agent_name=SYNC)


def test_a_paused_agent_is_suspended_and_told_not_to_proceed(box):
    box.digest()
    pause(box, reason="Moving the repos")

    assert start(box)["proceed"] is False
    seen = status(box)
    assert (seen["state"], seen["next_due_at"]) == ("suspended", None)
    assert (seen["pause"]["by"], seen["pause"]["reason"]) == ("operator", "Moving the repos")

    assert box.ok("resume-agent", agent_name=SYNC)["resumed"] is True
    assert status(box, "2027-01-13 14:00")["state"] == "ok"  # the refused start did not time out
    assert start(box)["proceed"] is True


@pytest.mark.parametrize("until", [None, "2027-01-15 12:00"])
def test_no_slot_is_owed_from_a_pause_and_the_next_one_is(box, until):
    box.digest()
    pause(box, until=until)
    box.at("2027-01-15 12:01")
    assert box.ok("resume-agent", agent_name=SYNC)["resumed"] is (until is None)

    assert (status(box)["state"], status(box)["pause"]) == ("ok", None)
    assert [p["count"] for p in status(box, "2027-01-16 12:00")["open_problems"]] == [1]


def test_what_went_wrong_before_a_pause_is_open_after_it(box):
    box.digest()
    box.at("2027-01-14 12:00")  # no health check has stored the miss
    pause(box)
    box.at("2027-01-16 12:00")
    pause(box, until="2027-01-18")

    seen = status(box, "2027-01-18 00:01")
    assert (seen["state"], [p["count"] for p in seen["open_problems"]]) == ("missing", [1])


@pytest.mark.parametrize("until", ["2027-01-13", "soon"])
def test_an_end_that_is_past_or_unreadable_is_refused(box, until):
    reply = box.post("pause-agent", {"agent_name": SYNC, "until": until})

    assert (reply.status, reply["error"][:6]) == (400, "until:")
    assert start(box)["proceed"] is True


def test_the_dispatcher_starts_no_run_from_a_pause(box):
    def runs(at):
        box.at(at)
        box.ok("_sandbox/jobs")
        return len(box.ok("get-run-history", agent_name="Morning Briefing")["runs"])

    box.apply()
    box.ok("pause-agent", agent_name="Morning Briefing", until="2027-01-13 09:20")

    assert [runs(f"2027-01-{at}") for at in ("13 09:00", "13 09:25", "14 09:00")] == [0, 0, 1]


def test_pausing_a_hung_run_does_not_make_its_data_good(box):
    box.digest()
    box.at("2027-01-13 10:00")
    start(box)
    box.at("2027-01-13 10:10")
    pause(box)

    assert status(box, "2027-01-13 14:00")["state"] == "suspended"
    assert box.check()["degraded"]
    box.ok("resume-agent", agent_name=SYNC)
    assert status(box)["state"] == "timed_out"
