from pathlib import Path

import pytest

from notion_fleet.fleet.file import parse_fleet
from tests.support.notion_agents import Scout, server, trigger


@pytest.fixture
def init(box, offline, monkeypatch):
    monkeypatch.setenv("NOTION_AGENTS_TOKEN", box.notion.personal_token)
    monkeypatch.setenv("NOTION_BASE_URL", box.sandbox.notion_url)

    def init():
        said = offline("init", "--from-notion", "--zone", "America/Chicago", "--json").json
        return [each["how"] for each in said["agents"]], parse_fleet(
            Path("fleet.toml").read_text("utf-8")
        )

    return init


def test_init_writes_each_agent_with_its_schedule_and_a_second_run_changes_nothing(box, init):
    schedules = {
        "30 7 * * MON,FRI": trigger("week", weekdays=["MO", "Friday"], hour=7, minute=30),
        "0 9 1,L * *": trigger("monthly", monthdays=[1, -1], hour=9, timezone="Europe/Berlin"),
        "0 9 * * TUE#2": trigger("month", weekdays=["TU"], week_numbers=[2], hour=9),
        "0 6 * * MON": trigger("week", 2, weekdays=["MO"], hour=6, start_date="2027-01-04"),
        "15 0-23/6 * * *": trigger("hour", 6, minute=15),
    }
    ids = [
        box.notion.agents.add(f'The "{n}"', triggers=[t]) for n, t in enumerate(schedules.values())
    ]
    box.notion.agents.add("Odd", triggers=[trigger("day", 3, hour=9)])

    hows, fleet = init()

    assert [a.schedule[0].cron for a in fleet.agents[1:6]] == list(schedules)
    assert [a.notion_agent_id for a in fleet.agents[1:6]] == [i.replace("-", "") for i in ids]
    assert (fleet.agents[2].schedule[0].zone, fleet.agents[4].schedule[0].every_weeks) == (
        "Europe/Berlin",
        2,
    )
    assert hows[5] == "added, but cron cannot say its schedule"
    assert init() == (["already linked"] * 6, fleet)


def test_init_links_an_entry_by_name_and_keeps_its_schedule(box, init):
    Path("fleet.toml").write_text('[[agents]]\nname = "Scout"  # mine\nschedule = "0 8 * * *"\n')
    for _ in range(2):
        box.notion.agents.add("scout", triggers=[trigger(hour=9)])

    hows, fleet = init()

    assert (hows[0], hows[1][:8]) == ("linked", "left out")
    assert [agent.schedule[0].cron for agent in fleet.agents] == ["0 8 * * *"]


def test_doctor_warns_of_writes_that_need_approval_and_of_another_schedule(box, cli):
    def said():
        checks = cli("doctor", "--no-alert", "--json").json["checks"]
        return [(c["level"], c["detail"]) for c in checks if c["check"] == "Notion's agents"]

    scout = Scout(box)
    scout.agents.change(scout.id, connections=[server(writes=True)])
    assert [level for level, _ in said()] == ["ok"]

    in_berlin = trigger(hour=9, timezone="Europe/Berlin")
    scout.agents.change(scout.id, connections=[server(writes=False)], triggers=[in_berlin])
    approval, schedule = said()

    assert (approval[0], schedule[0]) == ("warning", "warning")
    assert "needs approval" in approval[1]
    assert '"0 9 * * *" (Europe/Berlin)' in schedule[1]


@pytest.mark.parametrize(
    ("end", "crons", "told"),
    [
        ({"type": "date", "end_at": "2020-06-01T00:00:00.000Z"}, [], "added"),
        ({"type": "count", "occurrences": 3}, [], "added"),
        ({"type": "date", "end_at": "2099-06-01"}, ["0 9 * * *"], "2099-06-01 23:59"),
    ],
)
def test_init_leaves_out_a_trigger_that_has_ended(box, init, end, crons, told):
    box.notion.agents.add("Scout", triggers=[trigger(hour=9, start_date="2020-01-01", end=end)])

    (how,), fleet = init()

    assert [line.cron for line in fleet.find("Scout").schedule] == crons
    assert told in how


def test_a_trigger_that_ends_needs_a_line_that_ends_and_then_nothing_is_missed(box, cli):
    def said():
        checks = cli("doctor", "--no-alert", "--json").json["checks"]
        return [(c["level"], c["detail"]) for c in checks if c["check"] == "Notion's agents"]

    box.at("2099-05-30 08:00")
    scout, end = Scout(box), {"type": "date", "end_at": "2099-06-01"}
    scout.agents.change(scout.id, triggers=[trigger(hour=9, end=end)])
    ((level, detail),) = said()
    assert (level, "until = 2099-06-01T23:59:00-05:00" in detail) == ("warning", True)

    line = '{ cron = "0 9 * * *", until = 2099-06-01T23:59:00-05:00 }'
    box.apply(f'[[agents]]\nname = "Scout"\nschedule = {line}\nnotion_agent_id = "{scout.id}"')
    assert [level for level, _ in said()] == ["ok"]
    box.at("2099-07-01 08:00")
    assert (scout.status["open_problems"][0]["count"], scout.status["next_due_at"]) == (3, None)


@pytest.mark.parametrize("last_run", [{}, {"last_run_at": "hidden"}])
def test_doctor_does_not_take_hidden_sessions_for_no_runs(box, cli, last_run):
    def said():
        checks = cli("doctor", "--no-alert", "--json").json["checks"]
        return " ".join(c["detail"] for c in checks if c["check"] == "Notion's agents")

    scout = Scout(box)
    scout.agents.run(scout.id, "completed")
    assert "as expected" in said()

    scout.agents.read_only.add(scout.id)
    scout.agents.change(scout.id, **last_run)
    assert "hides its runs" in said()


def test_a_key_typed_at_the_end_of_an_imported_entry_belongs_to_the_agent(box, init):
    box.notion.agents.add("Scout", triggers=[trigger(hour=9, timezone="Europe/Berlin")])

    hows, _ = init()
    text = Path("fleet.toml").read_text("utf-8") + 'digest_types = ["Scouting"]\n'

    assert (hows, list(parse_fleet(text).find("Scout").digest_types)) == (["added"], ["Scouting"])
