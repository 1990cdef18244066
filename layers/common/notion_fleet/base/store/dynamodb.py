"""The table in DynamoDB."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import TYPE_CHECKING, Any

from botocore.exceptions import BotoCoreError, ClientError

from notion_fleet.base.aws import describe_refusal
from notion_fleet.base.batches import batches
from notion_fleet.base.clock import Deadline, backoff
from notion_fleet.base.errors import AwsRefused
from notion_fleet.base.store.record import Item, Key, Range, Record
from notion_fleet.base.store.table import Change, Conflict, StoreUnavailable

if TYPE_CHECKING:
    from mypy_boto3_dynamodb import DynamoDBClient

Json = dict[str, Any]

_ATTEMPTS = 6
_KEYS_PER_READ = 100
_ITEMS_PER_LOAD = 25
_PASSING = {
    "ProvisionedThroughputExceededException",
    "RequestLimitExceeded",
    "ThrottlingException",
    "TransactionConflictException",
    "TransactionInProgressException",
    # The reasons for which a transaction is cancelled:
    "ProvisionedThroughputExceeded",
    "ThrottlingError",
    "TransactionConflict",
}


class StoreRefused(AwsRefused, StoreUnavailable):
    """It is also a StoreUnavailable, so that work that can do without the table goes on."""

    def __init__(self, error: ClientError) -> None:
        super().__init__(
            f"The fleet's table cannot be used: {describe_refusal(error)} Sending this again will "
            "not help; the operator must mend the rights or the table."
        )


@dataclass(frozen=True)
class DynamoTable:
    client: "DynamoDBClient"
    name: str
    deadline: Deadline

    def get(self, key: Key[Record]) -> Item | None:
        answer = self._call("get_item", TableName=self.name, Key=_key(key), ConsistentRead=True)
        return from_attributes(answer["Item"]) if "Item" in answer else None

    def get_many(self, keys: Iterable[Key[Record]]) -> Iterator[Item]:
        for batch in batches(map(_key, keys), _KEYS_PER_READ):
            request = {"Keys": batch, "ConsistentRead": True}
            for answer in self._until_processed("batch_get_item", request, "UnprocessedKeys"):
                yield from map(from_attributes, answer["Responses"].get(self.name, []))

    def query(
        self, span: Range[Record], newest_first: bool, page_size: int | None
    ) -> Iterator[Item]:
        values = {":pk": span.partition, ":since": span.since, ":before": span.before}
        bounds = {
            (False, False): "",
            (True, False): " AND sk >= :since",
            (False, True): " AND sk < :before",
            (True, True): " AND sk BETWEEN :since AND :before",
        }[bool(span.since), bool(span.before)]
        items = self._paged(
            "query",
            KeyConditionExpression=f"pk = :pk{bounds}",
            ExpressionAttributeValues={name: {"S": v} for name, v in values.items() if v},
            ScanIndexForward=not newest_first,
            **({"Limit": page_size} if page_size else {}),
        )
        # BETWEEN includes its upper bound, and a Range does not.
        return (item for item in items if item.sk != span.before)

    def write(self, changes: Sequence[Change], revision: str) -> None:
        writes = [self._action(change) for change in changes]
        if len(writes) > 1:
            self._call("transact_write_items", TransactItems=writes, ClientRequestToken=revision)
        elif "Put" in writes[0]:
            self._call("put_item", **writes[0]["Put"])
        else:
            self._call("delete_item", **writes[0]["Delete"])

    def snapshot(self) -> Iterable[Item]:
        """Scans until two scans agree, since one can see half of a transaction."""
        earlier = None
        for _ in range(_ATTEMPTS):
            items = list(self._paged("scan"))
            revisions = {(item.pk, item.sk, item.revision) for item in items}
            if revisions == earlier:
                return items
            earlier = revisions
        raise StoreUnavailable("The table keeps changing. Try again while no agent is running.")

    def load(self, items: Iterable[Item]) -> None:
        for batch in batches(items, _ITEMS_PER_LOAD):
            request = [{"PutRequest": {"Item": to_attributes(item)}} for item in batch]
            self._until_processed("batch_write_item", request, "UnprocessedItems")

    def _action(self, change: Change) -> Json:
        if change.item:
            return {"Put": self._put(change.item, change.read)}
        if change.read:
            return {"Delete": self._delete(change)}
        at_key = {"TableName": self.name, "Key": _key(change.key)}
        return {"ConditionCheck": {**at_key, "ConditionExpression": "attribute_not_exists(pk)"}}

    def _put(self, item: Item, read: str | None) -> Json:
        unchanged = "revision = :read" if read else "attribute_not_exists(pk)"
        values = {":read": read, ":ours": item.revision}
        return {
            "TableName": self.name,
            "Item": to_attributes(item),
            # A retry whose first try was saved, but not answered, must not lose to itself.
            "ConditionExpression": f"{unchanged} OR revision = :ours",
            "ExpressionAttributeValues": {name: {"S": v} for name, v in values.items() if v},
        }

    def _delete(self, change: Change) -> Json:
        return {
            "TableName": self.name,
            "Key": _key(change.key),
            "ConditionExpression": "revision = :read OR attribute_not_exists(pk)",
            "ExpressionAttributeValues": {":read": {"S": change.read}},
        }

    def _paged(self, operation: str, **request: Any) -> Iterator[Item]:
        while True:
            answer = self._call(operation, TableName=self.name, ConsistentRead=True, **request)
            yield from map(from_attributes, answer["Items"])
            if "LastEvaluatedKey" not in answer:
                return
            request["ExclusiveStartKey"] = answer["LastEvaluatedKey"]

    def _until_processed(self, operation: str, request: object, left_over: str) -> list[Json]:
        answers = [self._call(operation, RequestItems={self.name: request})]
        while rest := answers[-1].get(left_over):
            if not self.deadline.wait(backoff(len(answers), first=0.05)):
                raise StoreUnavailable
            answers.append(self._call(operation, RequestItems=rest))
        return answers

    def _call(self, operation: str, **request: Any) -> Json:
        for attempt in count(1):
            try:
                answer: Json = getattr(self.client, operation)(**request)
                return answer
            except ClientError as error:
                reasons = error.response.get("CancellationReasons", [])
                codes = {error.response["Error"].get("Code"), *(r.get("Code") for r in reasons)}
                if codes & {"ConditionalCheckFailed", "ConditionalCheckFailedException"}:
                    raise Conflict from None
                cause: Exception = error
                if (
                    not codes & _PASSING
                    and error.response["ResponseMetadata"]["HTTPStatusCode"] < 500
                ):
                    raise StoreRefused(error) from error
            except BotoCoreError as error:
                cause = error
            if attempt == _ATTEMPTS or not self.deadline.wait(backoff(attempt, first=0.05)):
                break
        raise StoreUnavailable from cause


def to_attributes(item: Item) -> Json:
    attributes: Json = {
        "pk": {"S": item.pk},
        "sk": {"S": item.sk},
        "format": {"N": str(item.format)},
        "revision": {"S": item.revision},
        "data": {"S" if isinstance(item.data, str) else "B": item.data},
    }
    return attributes if item.ttl is None else attributes | {"ttl": {"N": str(item.ttl)}}


def from_attributes(attributes: Json) -> Item:
    pk, sk, revision = (attributes[name]["S"] for name in ("pk", "sk", "revision"))
    ttl = int(attributes["ttl"]["N"]) if "ttl" in attributes else None
    [data] = attributes["data"].values()
    return Item(pk, sk, int(attributes["format"]["N"]), revision, ttl, data)


def _key(key: Key[Record]) -> Json:
    return {"pk": {"S": key.partition}, "sk": {"S": key.sort}}
