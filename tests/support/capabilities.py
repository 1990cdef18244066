"""Claims and the consultancy can be deleted, so a test elsewhere that needs one says so."""

import pytest

from notion_fleet.wiring import CAPABILITIES

CLAIMS, CONSULTANCY = "teamwork.claims", "extras.consultancy"


def has(capability):
    return capability in CAPABILITIES


def needs(capability):
    return pytest.mark.skipif(not has(capability), reason=f"{capability} has been removed")
