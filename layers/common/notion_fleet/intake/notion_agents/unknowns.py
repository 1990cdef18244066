"""What Notion will not say is reported once, and changes nothing else."""

from dataclasses import dataclass, field

from notion_fleet.intake.notion_agents.records import NotionAgentsState
from notion_fleet.monitor.channels.rules.alert import News
from notion_fleet.monitor.steps import HealthCheck

_KEPT = 1000


@dataclass
class Unknowns:
    check: HealthCheck
    state: NotionAgentsState
    _news: list[News] = field(default_factory=list)

    def note(self, subject: str, what: str, why: str) -> None:
        if subject not in self.state.told_unknown:
            self.state.told_unknown = [*self.state.told_unknown, subject][-_KEPT:]
            self._news.append(News(headline=f"Unknown: {what}", line=f"❔ Unknown: {what}. {why}"))

    def known(self, subject: str) -> None:
        """Forgets that it was unknown, so that it is news if that happens again."""
        self.state.told_unknown = [each for each in self.state.told_unknown if each != subject]

    def commit_with_state(self) -> None:
        alerts = [self.check.alert(*self._news)] if self._news else []
        self.check.invocation.store.commit(self.state, *alerts)
        self._news.clear()
