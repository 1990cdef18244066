"""The ways in which Notion says no."""

from typing import Any


class Refusal(Exception):
    """An error answer. `StandIn.request` raises it; over HTTP it becomes the body."""

    def __init__(self, status: int, code: str, message: str, **additional_data: object) -> None:
        super().__init__(message)
        self.status = status
        self.code = code
        self.message = message
        self.additional_data = additional_data

    def body(self) -> dict[str, Any]:
        details = {"additional_data": self.additional_data} if self.additional_data else {}
        return {
            "object": "error",
            "status": self.status,
            "code": self.code,
            "message": self.message,
            **details,
        }


def invalid(message: str) -> Refusal:
    return Refusal(400, "validation_error", message)
