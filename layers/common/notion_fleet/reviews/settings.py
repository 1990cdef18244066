from typing import Annotated

from pydantic import Field

from notion_fleet.base.settings import Count, Settings


class ReviewSettings(Settings):
    table = "reviews"
    resurface_days: Annotated[tuple[Count, ...], Field(min_length=1)] = (3, 6)
