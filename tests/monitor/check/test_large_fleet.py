import pytest

from notion_fleet.base.errors import InvalidFleet
from notion_fleet.fleet.file import parse_fleet
from notion_fleet.fleet.model import MOST_AGENTS
from notion_fleet.monitor.runs import overview
from tests.support.pinging import Jobs

IDLE = {f"Idle{number}": 'schedule = "0 23 * * *"' for number in range(51)}


@pytest.fixture
def jobs(box):
    jobs = Jobs(box)
    for database in ("AGENT_REGISTRY", "DOCS"):  # The Agent Registry has a row for every agent.
        variable = next(name for name in box.sandbox.variables if name.startswith(database))
        box.sandbox.variables[variable] = ""
    jobs.apply(Backup='schedule = "0 9 * * *"', Manual="", **IDLE)
    box.recover()
    return jobs


@pytest.fixture
def judged(monkeypatch):
    names, assess = set(), overview.assess

    def noting(tracker, *rest):
        names.add(tracker.agent.name)
        return assess(tracker, *rest)

    monkeypatch.setattr(overview, "assess", noting)
    return names


def test_a_check_judges_only_the_agents_that_have_reported_or_are_due(box, jobs, judged):
    earlier = len(box.all_aws_calls)
    box.tick("2027-01-13 08:30")
    assert judged == set()
    assert not any("SUMMARIES" in str(call.parameters) for call in box.all_aws_calls[earlier:])

    jobs.ping("Manual", "start")
    box.tick("2027-01-13 08:35")
    assert (judged, jobs.news()) == ({"Manual"}, [])
    box.tick("2027-01-13 09:01")
    box.tick("2027-01-13 09:36")
    assert jobs.news() == ["Manual timed out"]
    box.tick("2027-01-13 10:01")
    assert jobs.news() == ["Backup missing"]
    jobs.ping("Backup")
    box.tick("2027-01-13 10:06")
    assert (judged, jobs.news()) == ({"Manual", "Backup"}, ["Backup has recovered"])
    box.tick("2027-01-14 00:01")
    assert jobs.news() == ["Idle0 missing (+50 more)"]


def test_a_new_schedule_wakes_an_agent_that_rests(box, jobs):
    jobs.apply(Backup="", Manual='schedule = "20 8 * * *"', **IDLE)

    box.tick("2027-01-13 08:16")
    box.tick("2027-01-13 09:21")

    assert jobs.news() == ["Manual missing"]


def test_one_agent_too_many_is_refused():
    text = "".join(f'[[agents]]\nname = "a{number}"\n' for number in range(MOST_AGENTS + 1))

    with pytest.raises(InvalidFleet, match="at most 10,000 agents"):
        parse_fleet(text)
