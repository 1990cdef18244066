"""The content of an item's row. A personal item's row has only a link, and none of its text."""

from notion_fleet.base.links import untitled
from notion_fleet.base.text import clip, one_line
from notion_fleet.fleet.model import Fleet
from notion_fleet.notion.content import paragraph
from notion_fleet.outbox.rules import NewPage
from notion_fleet.reviews.rules.items import Question

_TITLE_LENGTH = 300


def row_page(question: Question, source: str | None, fleet: Fleet, *, is_urgent: bool) -> NewPage:
    is_personal = _is_personal(question, fleet)
    text = f"Personal item {question.item_id}" if is_personal else one_line(question.description)
    how = f"Item {question.item_id}. Type an Answer if it needs one, then tick Done."
    # Deleted rows are looked for by title, so two that are cut short must still differ.
    is_long = len(text) > _TITLE_LENGTH
    title = f"{clip(text, _TITLE_LENGTH)} ({question.item_id})" if is_long else text
    return NewPage(
        database="reviews",
        title="🚨 " * is_urgent + title,
        cells={
            "agent": fleet.name_of(question.agent_id),
            "source": source_link(question, source, fleet),
            "raised": question.raised_at.astimezone(fleet.tz).isoformat(timespec="seconds"),
        },
        blocks=(paragraph(how), *([paragraph(question.description)] * is_long)),
    )


def source_link(question: Question, url: str | None, fleet: Fleet) -> str | None:
    return untitled(url) if url and _is_personal(question, fleet) else url


def _is_personal(question: Question, fleet: Fleet) -> bool:
    return fleet.is_personal_text(question.agent_id, question.raised_at, question.written_in)
