"""What each worker costs in a warm function, with the schema cached."""

import pytest

from tests.support import bodies

ONE_WRITE = ["BatchGetItem", "TransactWriteItems", "TransactWriteItems"]


@pytest.fixture
def cost(box):
    """Runs a call, and gives its number of Notion calls and its DynamoDB operations."""
    box.digest("Inbox Manager")
    box.check("Inbox Manager")
    box.handoff(source_agent="Docs Librarian")

    def cost(worker, call):
        box.clear_calls()
        assert call().status == 200
        return len(box.notion.calls), box.table_calls(worker)

    return cost


@pytest.mark.dynamodb
@pytest.mark.parametrize(
    ("blocks", "expected"),
    [
        (14, (1, ONE_WRITE)),
        (100, (1, ONE_WRITE)),
        (101, (2, [*ONE_WRITE, "TransactWriteItems"])),
    ],
)
def test_a_digest_of_up_to_100_blocks_takes_one_notion_call(box, cost, blocks, expected):
    flags = bodies.flagged(*["Late"] * (blocks - 13))

    assert cost("write-agent-digest", lambda: box.digest(flagged_items=flags)) == expected
    assert len(box.notion.blocks(box.rows()[-1]["id"])) == blocks


@pytest.mark.dynamodb
def test_a_resent_digest_takes_no_notion_call(box, cost):
    def send():
        return box.digest(run_time_chicago="2027-01-13T08:00")

    send()

    assert cost("write-agent-digest", send) == (0, ["BatchGetItem"])


@pytest.mark.dynamodb
def test_a_check_of_a_known_page_takes_one_notion_call_and_two_reads(box, cost):
    box.digest()

    assert cost("check-upstream-status", box.check) == (1, ["BatchGetItem", "BatchGetItem"])


@pytest.mark.dynamodb
def test_a_first_handoff_with_a_task_takes_one_notion_call(box, cost):
    assert cost("create-handoff-marker", box.handoff) == (1, ONE_WRITE)


@pytest.mark.dynamodb
def test_a_repeated_handoff_takes_no_notion_call(box, cost):
    box.handoff()

    assert cost("create-handoff-marker", box.handoff) == (0, ["BatchGetItem", "GetItem"])


@pytest.mark.dynamodb
def test_a_capped_handoff_takes_no_notion_call(box, cost):
    box.handoff("First")
    box.handoff("Second")

    assert cost("create-handoff-marker", box.handoff) == (0, ["BatchGetItem", "PutItem"])
