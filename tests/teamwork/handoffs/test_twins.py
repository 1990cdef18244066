from notion_fleet.teamwork.handoffs.rules.caps import Hop, Repeat, decide
from tests.support.box import START, chicago


def test_a_twin_that_was_saved_between_the_two_reads_is_a_repeat_and_no_bounce(fleet):
    hop = Hop(id="same", source="a", target="b", at=chicago(START))

    assert decide(hop, by_source=[], by_item=[hop], fleet=fleet) == Repeat(hop)
