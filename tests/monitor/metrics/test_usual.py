"""The rule that learns what is usual, at its boundaries."""

from datetime import UTC, datetime, timedelta

import pytest

from bench.sections.quiet_failures import made_up, score
from notion_fleet.monitor.metrics.rules.baseline import Baseline

MONDAY = datetime(2027, 1, 4, 8, tzinfo=UTC)


def suspect_after(*runs, apart=timedelta(days=1)):
    """The numbers of the runs after which something is suspect."""
    baseline, found = Baseline(), []
    for number, metrics in enumerate(runs):
        baseline = baseline.with_run(MONDAY + number * apart, metrics)
        found += [number] * any(each.is_suspect for each in baseline.series.values())
    return found


def counts(*values):
    return [{"emails": each} for each in values]


@pytest.mark.parametrize(
    ("name", "usual", "then", "first"),
    [
        ("emails", 100, 0, 3),
        ("emails", 100, 24, 3),
        ("emails", 100, 26, 6),
        ("emails", 100, 46, 6),
        ("emails", 100, 48, None),
        ("emails", 100, 1000, None),
        ("emails", 1, 0, 3),
        ("errors", 100, 0, None),
        ("duration", 1000, 1760, 3),
        ("duration", 1000, 1740, 6),
        ("duration", 1000, 1510, 6),
        ("duration", 1000, 1490, None),
        ("duration", 1000, 10, None),
        ("duration", 0.1, 0.9, None),
        ("cost", 0.3, 0.69, 3),
    ],
)
def test_how_far_and_how_long(name, usual, then, first):
    found = suspect_after(*[{name: usual}] * 14, *[{name: then}] * 10)

    assert (found[0] - 13 if found else None) == first


def test_a_count_that_goes_absent_has_collapsed():
    assert suspect_after(*counts(*[12] * 14), {}, {}, {}) == [16]


def test_two_empty_runs_and_one_slow_one_are_nothing():
    assert suspect_after(*counts(*[12] * 14, 0, 0, 12, 12, 12, 12)) == []
    assert suspect_after(*({"duration": s} for s in (*[60] * 20, 6000, *[60] * 6))) == []


def test_a_fault_never_becomes_usual_and_a_normal_run_ends_it():
    found = suspect_after(*counts(*[12] * 14, *[0] * 300, 11, 12))

    assert found == list(range(16, 314))


def test_a_count_that_is_often_zero_is_not_suspect():
    assert suspect_after(*counts(*[0, 2, 0, 1, 3] * 4, *[0] * 8)) == []


@pytest.mark.parametrize("closed", [{5, 6}, {6}])
def test_a_quiet_weekend_is_not_suspect_even_the_first_and_ends_no_fault(closed):
    def emails(number):
        return 0 if (MONDAY + number * apart).weekday() in closed or number >= 96 else 12

    apart = timedelta(hours=6)

    assert suspect_after(*counts(*map(emails, range(130))), apart=apart) == list(range(98, 130))


def test_a_quiet_night_is_learned_by_a_job_that_runs_all_day():
    day = [0 if hour < 6 else 40 for hour in range(24)]

    assert suspect_after(*counts(*day * 20), apart=timedelta(hours=1)) == []


def test_a_busy_day_may_take_longer_and_cost_more():
    runs = [{"emails": n, "duration": 30 * n, "cost": n / 50} for n in (*[12] * 14, *[50] * 6)]

    assert suspect_after(*runs) == []


def test_what_is_kept_does_not_grow():
    baseline = Baseline()
    for number in range(1500):
        metrics = {"emails": 12, f"name_{number}": 1}
        baseline = baseline.with_run(MONDAY + timedelta(minutes=7 * number), metrics)

    assert len(baseline.series) <= 20
    assert max(len(each.samples) for each in baseline.series.values()) <= 48 * 8


def test_planted_faults_are_found_in_seeded_series_with_no_false_alarm():
    scores = [score(made_up(seed)) for seed in range(4)]

    for fault in scores[0][2]:
        found = [hit for each in scores for hit in each[2][fault]]
        assert sum(found) / len(found) >= 0.9, fault
    assert sum(each[1] for each in scores) == 0


def test_a_night_that_comes_after_the_learning_is_suspect_only_once():
    day = [0 if 16 <= hour < 22 else 40 for hour in range(24)]

    assert suspect_after(*counts(*day * 20), apart=timedelta(hours=1)) == [18, 19, 20, 21]
