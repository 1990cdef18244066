"""The types with which the tables of fleet.toml are declared."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, ClassVar, Self

from cronsim import CronSim, CronSimError
from pydantic import AfterValidator, ConfigDict, Field, ValidationError

from notion_fleet.base.value import Value

_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


def _cron_line(line: str) -> str:
    line = _NICKNAMES.get(line.strip().lower(), line)
    advice = 'write five fields, minute hour day month weekday, such as "0 9 * * MON"'
    if len(line.split()) != 5:
        raise ValueError(f"is no cron line; {advice}")
    try:
        next(CronSim(line, datetime(2027, 1, 1, tzinfo=UTC)))
    except (CronSimError, StopIteration) as error:
        raise ValueError(f"is no cron line ({error or 'it never fires'}); {advice}") from None
    return line


CronLine = Annotated[str, AfterValidator(_cron_line)]
Count = Annotated[int, Field(ge=1, le=100_000)]
Amount = Annotated[float, Field(gt=0, le=100_000)]
Minutes = Annotated[int, Field(ge=0, le=100_000)]


class Section(Value):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)


class Settings(Value):
    """One capability's keys in a table, which others may share. `apply` finds unknown keys."""

    model_config = ConfigDict(str_strip_whitespace=True)
    table: ClassVar[str]

    @classmethod
    def readable_part(cls, values: object) -> Self:
        """A stored value that this version refuses gets its default. The health check says so."""
        values = values if isinstance(values, dict) else {}
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            refused = {each["loc"][0] for each in error.errors() if each["loc"]}
            return cls.model_validate({k: values[k] for k in values.keys() - refused if refused})


class Limits(Settings):
    table = "limits"
    grace_minutes: Minutes = 60
    early_minutes: Minutes = 30
    run_timeout_minutes: Count = 60
    max_age_hours: Amount = 24
    stuck_delivery_minutes: Count = 30

    @property
    def grace(self) -> timedelta:
        return timedelta(minutes=self.grace_minutes)

    @property
    def early(self) -> timedelta:
        return timedelta(minutes=self.early_minutes)
