"""What the fleet needs of the place where it runs, and how AWS provides it."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from typing import ClassVar, Protocol

from botocore.exceptions import BotoCoreError, ClientError

from notion_fleet.base.aws import AwsClients, aws_clients, describe_refusal, is_denial
from notion_fleet.base.clock import Deadline
from notion_fleet.base.errors import AwsRefused, Unavailable
from notion_fleet.base.store.dynamodb import DynamoTable
from notion_fleet.base.store.table import Table


@dataclass(frozen=True)
class AlertTopic:
    """The stack's SNS topic."""

    aws: AwsClients
    arn: str

    def publish(self, subject: str, message: str) -> None:
        self.aws("sns").publish(TopicArn=self.arn, Subject=subject, Message=message)

    def subscribers(self) -> dict[str, bool]:
        """Says for each address whether it has confirmed its subscription."""
        listed = self.aws("sns").list_subscriptions_by_topic(TopicArn=self.arn)["Subscriptions"]
        return {each["Endpoint"]: each["SubscriptionArn"].startswith("arn:") for each in listed}


class Platform(Protocol):
    fleet_cache: ClassVar[timedelta]  # To save reads, `apply` may go unnoticed for this long.

    @property
    def variables(self) -> Mapping[str, str]: ...

    @property
    def alert_topic(self) -> AlertTopic | None: ...

    @property
    def write_fault(self) -> str | None:
        """Says why the table takes no writes, if the cause is known and lasting."""

    def table(self, deadline: Deadline) -> Table: ...

    def secret(self, name: str) -> str:
        """Gives "" if the fleet has no such secret. Raises AwsRefused or Unavailable."""

    def how_to_set(self, secret_name: str) -> str:
        """Tells the operator how to set that secret."""

    def start(self, function: str, event: Mapping[str, object]) -> None:
        """Starts the function without waiting. If it fails, it is tried twice more."""


@dataclass
class AwsPlatform:
    fleet_cache: ClassVar[timedelta] = timedelta(seconds=45)
    write_fault = None  # DynamoDB has no disk to fill.

    variables: Mapping[str, str] = field(default_factory=lambda: os.environ)
    aws: AwsClients = field(default_factory=aws_clients)

    @property
    def alert_topic(self) -> AlertTopic:
        return AlertTopic(self.aws, self.variables["ALERT_TOPIC_ARN"])

    def table(self, deadline: Deadline) -> Table:
        return DynamoTable(self.aws("dynamodb"), self.variables["TABLE_NAME"], deadline)

    def secret(self, name: str) -> str:
        if not (secret_id := self.variables.get(f"{name}_SECRET")):
            return ""
        try:
            secret = self.aws("secretsmanager").get_secret_value(SecretId=secret_id)
        except (BotoCoreError, ClientError) as error:
            if is_denial(error):
                raise AwsRefused(describe_refusal(error)) from error
            raise Unavailable(f"{name} could not be read from its secret.") from error
        return str(secret.get("SecretString", ""))

    def how_to_set(self, secret_name: str) -> str:
        secret = self.variables[f"{secret_name}_SECRET"]
        return f"aws secretsmanager put-secret-value --secret-id {secret} --secret-string <token>"

    def start(self, function: str, event: Mapping[str, object]) -> None:
        self.aws("lambda").invoke(
            FunctionName=f"{self.variables['STACK_NAME']}-{function}",
            InvocationType="Event",
            Payload=json.dumps(event),
        )
