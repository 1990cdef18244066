from typing import Any, Self

from pydantic import BaseModel, ConfigDict


class Value(BaseModel):
    """An immutable fact that can be stored as JSON. Copy it with `but`, not `model_copy`."""

    # Deferred, so that a cold start builds only the validators that its request uses.
    model_config = ConfigDict(frozen=True, defer_build=True)

    def but(self, **changes: Any) -> Self:
        if self.__pydantic_extra__ is not None or self.__pydantic_private__ is not None:
            return self.model_copy(update=changes)
        # This is what model_copy does, in a third of the time. A ping makes a dozen copies.
        copy, assign, fields = object.__new__(type(self)), object.__setattr__, self.__dict__
        if len(fields) > len(self.__pydantic_fields__):  # A cached property may no longer be true.
            fields = {name: fields[name] for name in self.__pydantic_fields__}
        assign(copy, "__dict__", fields | changes)
        assign(copy, "__pydantic_fields_set__", self.__pydantic_fields_set__.union(changes))
        assign(copy, "__pydantic_extra__", None)
        assign(copy, "__pydantic_private__", None)
        return copy
