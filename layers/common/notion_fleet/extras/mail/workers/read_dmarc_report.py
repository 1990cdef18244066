import base64

from pydantic import Field

from notion_fleet.base.errors import InvalidRequest
from notion_fleet.contract.fields import Text
from notion_fleet.contract.request import Input
from notion_fleet.contract.worker import Answer, Output, worker
from notion_fleet.runtime import Invocation

_SOURCES_LISTED = 100


class Request(Input):
    content_base64: Text = Field(description="The attachment: XML, gzip or zip.")


class Source(Output):
    source_ip: str
    messages: int = Field(description="Those that failed.")


class Reply(Answer):
    reporter: str
    report_id: str = Field(description="With reporter, it tells a report that was sent again.")
    domain: str
    messages: int
    passed: int
    failed: int
    failing_sources: list[Source] = Field(description=f"The worst {_SOURCES_LISTED}.")


@worker(read_only=True, instruction="Send a DMARC report's attachment to read-dmarc-report.")
def read_dmarc_report(request: Request, invocation: Invocation) -> Reply:
    """Count the messages that passed and failed in a DMARC aggregate report, and list the sources
    that failed.
    """
    # It is imported here so that the functions which list every worker do not load zip and XML.
    from notion_fleet.extras.mail.rules.dmarc import read_report

    report = read_report(_decoded(request.content_base64))
    if report.flaw:
        invocation.warn(f"content_base64: the XML is flawed ({report.flaw}), but was counted.")
    sources, failed = report.failed_by_source, report.failed_by_source.total()
    if len(sources) > _SOURCES_LISTED:
        invocation.warn(f"failing_sources has the worst {_SOURCES_LISTED} of {len(sources):,}.")
    return Reply(
        reporter=report.reporter,
        report_id=report.about.get("report_id", ""),
        domain=report.about["domain"],
        messages=report.passed + failed,
        passed=report.passed,
        failed=failed,
        failing_sources=[
            Source(source_ip=ip, messages=count)
            for ip, count in sources.most_common(_SOURCES_LISTED)
        ],
    )


def _decoded(text: str) -> bytes:
    """MIME breaks it into lines, and Gmail's API uses the URL-safe alphabet with no padding."""
    letters = "".join(text.split()).rstrip("=")
    try:
        return base64.b64decode(letters + "=" * (-len(letters) % 4), b"-_", validate=True)
    except ValueError:
        raise InvalidRequest("content_base64: is not base64, or is cut short.") from None
