import pytest

SYNC = "GitHub Insyncerator"


def seen(box, at=None):
    box.tick(at)
    reply = box.ok("get-fleet-status", agent_names=[SYNC])
    return reply["healthy"], reply["agents"][0]["state"], reply["agents"][0]["acknowledged"]


def acknowledge(box, **more):
    return box.ok("acknowledge-problem", agent_name=SYNC, **more)


def test_the_state_stays_and_the_fleet_is_healthy_until_the_time_is_up(box):
    box.digest(status_value="failed")

    assert acknowledge(box, hours=2)["problems"] == ["its run of Wed 2027-01-13 08:05 failed"]

    assert seen(box, "2027-01-13 10:04") == (True, "failed", True)
    assert seen(box, "2027-01-13 10:06") == (False, "failed", False)


def test_it_changes_no_upstream_check_and_unblocks_nobody(box):
    box.digest(status_value="failed")
    before = box.check()

    acknowledge(box)

    assert box.check() == before
    assert box.ok("get-fleet-status")["agents"][3]["blocked_by"] == [SYNC]


@pytest.mark.parametrize(
    ("then", "holds"), [(["failed"], True), (["partial"], False), (["complete", "failed"], False)]
)
def test_only_a_new_problem_ends_it_early(box, then, holds):
    box.digest(status_value="failed")
    acknowledge(box)

    for status in then:
        box.clock.advance(minutes=5)
        box.digest(status_value=status)

    assert seen(box) == (holds, then[-1], holds)


def test_it_holds_through_many_more_misses_of_the_same_work(box):
    box.apply(replace={'"0 8 * * *"': '"*/15 * * * *"'})
    box.tick()
    box.at("2027-01-13 09:01")
    acknowledge(box)

    assert seen(box, "2027-01-13 20:01") == (True, "missing", True)


def test_with_no_problem_it_covers_none_to_come(box):
    reply = acknowledge(box)
    box.digest(status_value="failed")

    assert (reply["acknowledged"], len(reply["warnings"])) == (False, 1)
    assert seen(box) == (False, "failed", False)


def test_zero_hours_take_it_back(box):
    box.digest(status_value="failed")
    acknowledge(box)

    acknowledge(box, hours=0)

    assert seen(box) == (False, "failed", False)
