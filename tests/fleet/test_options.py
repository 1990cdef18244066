"""The names under [options.*]: one that maps nothing is a mistake."""

import pytest

from notion_fleet.base.errors import InvalidFleet
from notion_fleet.fleet.file import default_fleet_text, parse_fleet
from notion_fleet.upkeep.fleet_changes.checking import check_fleet
from tests.support.pages import cell


@pytest.mark.parametrize(
    ("table", "fix"),
    [
        ('[options.tasks]\nHihg = "Hoch"', 'did you mean "🔴 High"?'),
        ('[options.tasks]\nErledigt = "Done"', 'on the right: "Done" = "Erledigt"'),
        ('[options.tasks]\nMerged = "Gemergt"', "use one of Done"),
        ('[options.docs]\nArchive = "Alt"', 'did you mean "Archived"?'),
        ('[options.time_log]\nBillable = "Ja"', "remove it"),
    ],
)
def test_apply_refuses_it_though_a_stored_file_with_it_still_opens(table, fix):
    text = f"{default_fleet_text()}\n{table}"

    with pytest.raises(InvalidFleet) as refusal:
        check_fleet(text)

    assert fix in str(refusal.value)
    assert parse_fleet(text).options


@pytest.mark.parametrize(
    "table",
    [
        '[options.tasks]\n"won\'t do" = "Verworfen"',
        ('[options.projects]\n"In progress" = "Läuft"'),
        '[options.docs]\n"Email Triage" = "Post"',
        pytest.param(
            '[audits]\ntask_categories = ["Travel"]\n[options.tasks]\nTravel = "Reisen"',
        ),
    ],
)
def test_what_a_rule_a_setting_or_an_agent_can_name_is_accepted(table):
    assert check_fleet(f"{default_fleet_text()}\n{table}").options


def test_a_name_with_no_emoji_maps_what_is_written_too(box):
    box.apply(append='[options.tasks]\nhigh = "Hoch"')

    box.handoff(task_priority="🔴 High")

    assert cell(box.rows("tasks")[0], "Priority") == "Hoch"
