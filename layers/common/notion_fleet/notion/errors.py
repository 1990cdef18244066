"""What can go wrong with Notion, sorted by what to do next."""

from notion_fleet.base.errors import FleetError


class NotionError(FleetError):
    """The message is for the operator. Notion's own can echo content, so it stays in `said`."""

    needs_person = False

    def __init__(self, message: str, *, said: str = "", retry_after: float = 0) -> None:
        super().__init__(message)
        self.said = said
        self.retry_after = retry_after


class NotionUnavailable(NotionError):
    """Nothing was written, and a later try may succeed."""


class OutOfTime(NotionUnavailable):
    """Our own deadline ended the tries. With more time, Notion might have answered."""


class OutcomeUnknown(NotionError):
    """The write may have been saved. Look before repeating it."""

    def __init__(self, message: str, *, answered: bool, saved_id: str | None = None) -> None:
        super().__init__(message)
        self.answered = answered
        self.saved_id = saved_id


class NotionBlocked(NotionError):
    """Nothing was written, and nothing will be until a person acts."""

    needs_person = True


class NotionForbidden(NotionBlocked):
    """The connection lacks a capability."""


class NotionRefused(NotionBlocked):
    """Notion objects to this request: to something in it, or to a page that it names."""


class NotionNotFound(NotionRefused):
    pass


class NotConfigured(NotionBlocked):
    pass
