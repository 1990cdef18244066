from datetime import UTC, datetime

from notion_fleet_local.embedded.background import next_firing
from notion_fleet_local.hosting.template import load_template


def test_no_two_schedules_share_a_minute_and_none_is_on_a_round_one():
    schedules = filter(None, (spec.schedule for spec in load_template().functions.values()))
    noon = datetime(2027, 1, 13, 12, tzinfo=UTC)

    offsets = [next_firing(each, noon).minute % 5 for each in schedules]

    assert len({0, *offsets}) == len(offsets) + 1 > 1
