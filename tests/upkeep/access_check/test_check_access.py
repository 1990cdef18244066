import pytest


@pytest.mark.dynamodb
def test_it_commits_a_transaction_reaches_notion_and_leaves_nothing(box):
    table = box.sandbox.operator.platform.aws("dynamodb")
    before = table.scan(TableName=box.sandbox.stack_name)["Items"]

    reply = box.ok("check-access")

    assert box.table_calls("check-access").count("TransactWriteItems") == 2
    assert (len(box.notion.calls), " in " in reply["notion_connection"]) == (1, True)
    assert table.scan(TableName=box.sandbox.stack_name)["Items"] == before
