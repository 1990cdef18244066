"""Comments on a page."""

from copy import deepcopy

from notion_fleet_sandbox.standin.context import Context
from notion_fleet_sandbox.standin.fields import Field
from notion_fleet_sandbox.standin.model import Json, Page
from notion_fleet_sandbox.standin.render import render_list, render_minute
from notion_fleet_sandbox.standin.rich_text import parse_rich_text, render_rich_text


def create(context: Context) -> Json:
    body, workspace = context.body, context.workspace
    body.only("parent", "rich_text")
    page = workspace.find(Page, body["parent"].variant(("page_id",))[1])
    comment = {
        "object": "comment",
        "id": workspace.new_id(),
        "parent": {"type": "page_id", "page_id": page.id},
        "discussion_id": workspace.new_id(),
        "created_time": render_minute(context.stamp.at),
        "last_edited_time": render_minute(context.stamp.at),
        "created_by": {"object": "user", "id": context.stamp.by.id},
        "rich_text": render_rich_text(parse_rich_text(body["rich_text"], workspace)),
    }
    page.comments.append(comment)
    return deepcopy(comment)


def list_all(context: Context) -> Json:
    block_id = Field(context.query.get("block_id", [None])[-1], "query.block_id")
    return render_list("comment", deepcopy(context.workspace.find(Page, block_id).comments))
