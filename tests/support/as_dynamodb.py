"""SQLite's table, noting each use as the call that DynamoDB would have been sent."""

from dataclasses import dataclass

from notion_fleet_sandbox.aws import AwsCall


@dataclass
class NotedTable:
    table: object
    name: str
    caller: str
    calls: list

    def __getattr__(self, name):
        return getattr(self.table, name)

    def get(self, key):
        self._note("GetItem", **self._at(key))
        return self.table.get(key)

    def get_many(self, keys):
        if keys := list(keys):
            wanted = {"Keys": [self._at(key)["Key"] for key in keys]}
            self._note("BatchGetItem", RequestItems={self.name: wanted})
        return self.table.get_many(keys)

    def query(self, span, newest_first, page_size):
        self._note("Query", **self._at(span))
        return self.table.query(span, newest_first, page_size)

    def write(self, changes, revision):
        assert len(changes) <= 100, "DynamoDB takes no larger transaction"
        assert len({(c.key.partition, c.key.sort) for c in changes}) == len(changes), "a key twice"
        actions = [
            {"Put" if c.item else "Delete" if c.read else "ConditionCheck": self._at(c.key)}
            for c in changes
        ]
        self._note("TransactWriteItems", TransactItems=actions)
        self.table.write(changes, revision)

    def _at(self, key):
        return {"TableName": self.name, "Key": {"pk": {"S": key.partition}}}

    def _note(self, operation, **parameters):
        self.calls.append(AwsCall(self.caller, "dynamodb", operation, parameters))
