"""Who the token belongs to, and who else there is."""

from notion_fleet_sandbox.standin.context import Context
from notion_fleet_sandbox.standin.fields import Field
from notion_fleet_sandbox.standin.model import Json
from notion_fleet_sandbox.standin.rich_text import render_user


def me(context: Context) -> Json:
    bot = {
        "owner": {"type": "workspace", "workspace": True},
        "workspace_name": "Stand-in",
        "workspace_id": context.workspace.id,
    }
    return render_user(context.workspace.bot) | {"bot": bot}


def retrieve(context: Context, user_id: Field) -> Json:
    return render_user(context.workspace.user(Field({"id": user_id.id()}, "path")))
