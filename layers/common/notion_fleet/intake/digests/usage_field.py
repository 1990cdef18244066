"""The `usage` of a digest: our own fields, or what a provider's SDK gives, or a list of either."""

from typing import Any, Self, cast

from pydantic import (
    Field,
    ModelWrapValidatorHandler,
    PrivateAttr,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from notion_fleet.base.text import closest
from notion_fleet.contract.json_input import unquoted
from notion_fleet.contract.request import Input
from notion_fleet.intake.digests.sdk_usage import MOST_TOKENS, calls_in, flattened
from notion_fleet.monitor.runs.rules.usage import MODEL_LENGTH, Calls, Usage

_MOST_WARNINGS = 10


class UsageInput(Input):
    # The other forms are read too, but not listed, since a model pays for each word of a schema.
    credits: float | None = Field(None, ge=0, le=1e9)
    dollars: float | None = Field(None, ge=0, le=1e9)
    input_tokens: int | None = Field(None, ge=0, le=MOST_TOKENS)
    output_tokens: int | None = Field(None, ge=0, le=MOST_TOKENS)
    model: str | None = Field(None, max_length=MODEL_LENGTH)
    _calls: list[Calls] = PrivateAttr(default_factory=list)

    @model_validator(mode="wrap")
    @classmethod
    def _in_any_form(
        cls, sent: Any, read: ModelWrapValidatorHandler[Self], info: ValidationInfo
    ) -> Self:
        warnings = info.context if isinstance(info.context, list) else []
        sent = unquoted(sent, warnings)
        if not isinstance(sent, dict | list):
            return read(sent)
        whole = flattened({"calls": sent} if isinstance(sent, list) else sent)
        listed = whole.pop("calls") if isinstance(whole.get("calls"), list) else []

        def read_one(figures: dict[str, Any]) -> "UsageInput":
            calls = calls_in(figures, warnings)
            if calls:  # An SDK's further keys get no warning, but a misspelling of ours does.
                figures = {k: v for k, v in figures.items() if closest(k, cls.model_fields, 0.9)}
            one = read(figures)
            one._calls = [calls.but(model=one.model)] if calls else []
            return one

        before, usage = len(warnings), read_one(whole)
        parts = [read_one(flattened(each)) for each in listed if isinstance(each, dict)]
        if calls := [c.but(model=c.model or usage.model) for p in parts for c in p._calls]:
            usage._calls = calls  # Totals beside them are not added to their own parts.
        for cost in ("credits", "dollars"):
            stated = [getattr(each, cost) for each in parts]
            if getattr(usage, cost) is None and stated and None not in stated:
                setattr(usage, cost, sum(stated))
        if len(parts) < len(listed):
            warnings.append("A call in usage was left out: it should be a JSON object.")
        warnings[before:] = list(dict.fromkeys(warnings[before:]))[:_MOST_WARNINGS]
        return cast(Self, usage)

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
        if self._calls:
            return Usage.of_calls(self._calls).but(credits=self.credits, dollars=self.dollars)
        return Usage(**figures) if figures else None
