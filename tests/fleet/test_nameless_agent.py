import pytest

from notion_fleet.base.errors import InvalidFleet
from notion_fleet.fleet.file import parse_fleet


@pytest.mark.parametrize("line", ['emoji = "📧"', "name = 7", 'nme = "Scout"'])
def test_an_agent_with_no_name_is_told_only_of_that(line):
    with pytest.raises(InvalidFleet, match="name: ") as refusal:
        parse_fleet(f"[[agents]]\n{line}")

    assert "digest_types" not in str(refusal.value)
