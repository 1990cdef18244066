"""`Value.but` sets pydantic's internals itself, so each upgrade of pydantic must pass this."""

import pytest
from pydantic import BaseModel, ConfigDict, PrivateAttr

from notion_fleet.base.value import Value


class Plain(Value):
    name: str
    size: int = 0


class WithExtras(Plain):
    model_config = ConfigDict(extra="allow")


class WithPrivate(Plain):
    _note: str = PrivateAttr("kept")


@pytest.mark.parametrize("changes", [{}, {"name": "b"}, {"size": 2}])
@pytest.mark.parametrize(
    "value", [Plain(name="a"), WithExtras(name="a", more=1), WithPrivate(name="a")]
)
def test_but_makes_what_model_copy_makes(value, changes):
    before = value.model_dump(exclude_unset=True)

    ours, theirs = value.but(**changes), value.model_copy(update=changes)

    assert (type(ours), ours) == (type(theirs), theirs)
    for slot in BaseModel.__slots__:
        assert getattr(ours, slot) == getattr(theirs, slot)
    assert value.model_dump(exclude_unset=True) == before
