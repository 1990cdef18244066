"""AWS clients, made when they are first needed, and what their errors mean."""

import re
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any, TypeGuard

from botocore.exceptions import ClientError

if TYPE_CHECKING:
    from boto3 import Session

AwsClients = Callable[[str], Any]


def aws_clients(
    session: "Session | None" = None, timeouts: tuple[float, float] = (1, 3), **options: Any
) -> AwsClients:
    """The default `timeouts`, to connect and to read, leave time to answer after a hung call."""

    @cache
    def client(service: str) -> Any:
        import boto3  # It is imported here, since a fleet without AWS does not need it.
        from botocore.config import Config

        attempts = 1 if service == "dynamodb" else 2  # The table does its own retries.
        config = Config(
            connect_timeout=timeouts[0],
            read_timeout=timeouts[1],
            retries={"mode": "standard", "total_max_attempts": attempts},
        )
        return (session or boto3).client(service, config=config, **options)  # type: ignore[call-overload]

    return client


def is_denial(error: Exception) -> TypeGuard[ClientError]:
    return isinstance(error, ClientError) and _code(error).startswith("AccessDenied")


def is_invalid_parameter(error: Exception) -> bool:
    return isinstance(error, ClientError) and _code(error) == "InvalidParameter"


def describe_refusal(error: ClientError) -> str:
    """Leaves out AWS's own message, which can quote an item and names the account."""
    if not is_denial(error):
        return f"AWS refuses {error.operation_name} ({_code(error)})."
    action = re.search(r"perform: (\w+:\w+)", error.response["Error"].get("Message", ""))
    return f"IAM denies {action[1] if action else error.operation_name}."


def _code(error: ClientError) -> str:
    return error.response["Error"].get("Code") or ""
