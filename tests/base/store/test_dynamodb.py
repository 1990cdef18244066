"""What only DynamoDB does: throttling, lost answers, and scans that are no snapshot."""

import pytest

from notion_fleet.base.store.dynamodb import to_attributes
from notion_fleet.base.store.table import StoreUnavailable
from notion_fleet_local.loopback import HttpResponse
from tests.base.store.test_store import record, texts

THROTTLED = {"__type": "ThrottlingException"}
IN_CONFLICT = {
    "__type": "TransactionCanceledException",
    "CancellationReasons": [{"Code": "None"}, {"Code": "TransactionConflict"}],
}


@pytest.fixture
def store(box):
    return box.sandbox.operator.store(20)


@pytest.fixture
def answer(box):
    """The next calls get these answers. With `after_saving`, the table has acted on them."""

    def answer(*bodies, status=400, after_saving=False):
        def intercept(call, forward):
            if not pending:
                return forward()
            if after_saving:
                forward()
            return HttpResponse.json(status, pending.pop(0))

        pending = list(bodies)
        box.sandbox.aws.intercept = intercept
        return pending

    return answer


@pytest.mark.dynamodb
@pytest.mark.parametrize("error", [THROTTLED, IN_CONFLICT])
def test_throttling_and_transaction_conflicts_are_retried(store, answer, error):
    answer(*[error] * 5)

    store.commit(record("a"), record("b"))

    assert texts(store, "a", "b") == ["new", "new"]


@pytest.mark.dynamodb
@pytest.mark.parametrize("names", [["a"], ["a", "b"]])
def test_a_write_that_was_saved_but_not_answered_does_not_lose_to_itself(store, answer, names):
    answer({"__type": "InternalServerError"}, status=500, after_saving=True)

    store.commit(*map(record, names))

    assert texts(store, *names) == ["new"] * len(names)


@pytest.mark.dynamodb
@pytest.mark.parametrize(
    ("error", "seconds", "tries"),
    [(THROTTLED, 20, 6), (THROTTLED, 0, 1), ({"__type": "AccessDeniedException"}, 20, 1)],
)
def test_retries_end_with_the_sixth_try_the_deadline_or_a_refusal(
    box, answer, error, seconds, tries
):
    unused = answer(*[error] * 10)

    with pytest.raises(StoreUnavailable):
        box.sandbox.operator.store(seconds).commit(record("a"))

    assert 10 - len(unused) == tries


@pytest.mark.dynamodb
def test_keys_that_a_batch_left_unprocessed_are_asked_for_again(store, answer):
    store.commit(record("a"))
    unprocessed = {store.table.name: {"Keys": [{"pk": {"S": "SCHEMAS"}, "sk": {"S": "a"}}]}}
    answer({"Responses": {}, "UnprocessedKeys": unprocessed}, status=200)

    assert texts(store, "a") == ["new"]


@pytest.mark.dynamodb
def test_a_snapshot_never_holds_half_of_a_transaction(box, store):
    pair = record("a"), record("b")

    def commit_during_the_first_scan(call, forward):
        box.sandbox.aws.intercept = lambda call, forward: forward()
        store.commit(*pair)
        return HttpResponse.json(200, {"Items": [to_attributes(pair[1].to_item(pair[1].revision))]})

    box.sandbox.aws.intercept = commit_during_the_first_scan

    assert {"a", "b"} <= {item.sk for item in store.table.snapshot()}
