"""The `usage` of a digest."""

from pydantic import (
    Field,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
)

from notion_fleet.contract.request import Input
from notion_fleet.monitor.runs.rules.usage import Usage


class UsageInput(Input):
    credits: float | None = Field(None, ge=0, le=1e9)
    dollars: float | None = Field(None, ge=0, le=1e9)
    input_tokens: int | None = Field(None, ge=0, le=10**12)
    output_tokens: int | None = Field(None, ge=0, le=10**12)
    model: str | None = Field(None, max_length=200)

    @field_validator("*", mode="wrap")
    @classmethod
    def _or_left_out(
        cls, sent: object, read: ValidatorFunctionWrapHandler, info: ValidationInfo
    ) -> object:
        """A figure that cannot be read must not cost the run its digest."""
        try:
            return read(sent.strip().removeprefix("$") if isinstance(sent, str) else sent)
        except ValidationError as error:
            if isinstance(info.context, list):
                why = error.errors()[0]["msg"].removeprefix("Input ")
                info.context.append(f"usage.{info.field_name} was left out: it {why}.")
            return None

    def stated(self) -> Usage | None:
        figures = self.model_dump(exclude_none=True)
        return Usage(**figures) if figures else None
