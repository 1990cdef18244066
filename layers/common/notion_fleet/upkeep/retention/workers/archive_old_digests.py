from pydantic import Field

from notion_fleet.contract.request import Input
from notion_fleet.contract.worker import Answer, Output, worker
from notion_fleet.runtime import Invocation
from notion_fleet.upkeep.retention.archiving import Retention
from notion_fleet.upkeep.retention.settings import RetentionSettings

_LISTED = 100


class Request(Input):
    dry_run: bool = Field(True, description="Default true: list the pages, and change nothing.")


class Page(Output):
    title: str
    page_url: str


class Reply(Answer):
    dry_run: bool
    archived_count: int = Field(description="How many pages were archived, or would be.")
    pages: list[Page] = Field(description=f"The first {_LISTED} of them.")
    finished: bool = Field(description="False if there is more to do; the warnings say why.")


@worker(for_agents=False)
def archive_old_digests(request: Request, invocation: Invocation) -> Reply:
    """Archive digest pages past their retention, but never an agent's latest."""
    retention = Retention(invocation, invocation.fleet.settings(RetentionSettings), request.dry_run)
    finished = retention.run()
    return Reply(
        dry_run=request.dry_run,
        archived_count=len(retention.archived),
        pages=[Page(title=r.title, page_url=r.page.url) for r in retention.archived[:_LISTED]],
        finished=finished,
    )
