"""Logs and metrics. Neither ever holds a secret or a caller's text."""

import traceback
from collections.abc import Mapping
from typing import Any

from aws_lambda_powertools.metrics import EphemeralMetrics, MetricUnit
from botocore.exceptions import ClientError


def failure_details(error: BaseException) -> dict[str, Any]:
    """Says where it went wrong. The message is left out, since it may quote a digest."""
    cause = error.__cause__
    aws = next((each for each in (error, cause) if isinstance(each, ClientError)), None)
    return {
        "error_type": type(error).__name__,
        "cause": cause and type(cause).__name__,
        "aws_error": aws and aws.response["Error"].get("Code"),
        "aws_operation": aws and aws.operation_name,
        "frames": [
            f"{frame.filename}:{frame.lineno} {frame.name}"
            for frame in traceback.extract_tb(error.__traceback__)
        ],
    }


def metrics_of(stack: str, counts: Mapping[str, int], facts: Mapping[str, Any]) -> EphemeralMetrics:
    """The stack is the only dimension, because each further one multiplies what metrics cost."""
    metrics = EphemeralMetrics(namespace="NotionFleet", service=stack)
    for name, value in counts.items():
        metrics.add_metric(name, MetricUnit.Count, value)
    for name, fact in facts.items():
        metrics.add_metadata(name, fact)
    return metrics
