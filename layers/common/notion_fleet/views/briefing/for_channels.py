"""The briefing as a message for the alert channels."""

from notion_fleet.base.text import clip
from notion_fleet.fleet.model import Agent
from notion_fleet.monitor.channels.records import UnsentAlert
from notion_fleet.monitor.channels.rules.alert import Alert, News
from notion_fleet.notion.content import Block
from notion_fleet.outbox.rules import NewPage
from notion_fleet.runtime import Invocation
from notion_fleet.views.briefing.settings import BriefingSettings

_LENGTH = 8000  # A chat service splits this into a few messages.


def for_channels(
    invocation: Invocation, author: Agent, page: NewPage, delivery_id: str
) -> list[UnsentAlert]:
    """Gives alerts to commit with the page, for each channel that takes its author's news."""
    if not invocation.fleet.settings(BriefingSettings).to_channels:
        return []
    text = "\n".join(_line(each) for each in page.blocks if each.text.strip())
    if len(text) > _LENGTH:
        text = f"{clip(text, _LENGTH)}\nThe dashboard leads to the rest."
    news = News(headline=page.title, line=page.title, agent_id=author.id)
    unsent = UnsentAlert.of(Alert.of([news]).followed_by(text), invocation.now)
    unsent.delivery_id = delivery_id
    return [unsent]


def _line(block: Block) -> str:
    return {"bullet": "• ", "heading": "\n"}.get(block.kind, "") + block.text
