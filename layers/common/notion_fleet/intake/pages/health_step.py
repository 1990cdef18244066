from notion_fleet.intake.pages.recent_pages import ingest_recent
from notion_fleet.monitor.steps import HealthCheck, Phase, Step

_SECONDS = 120  # However slow Notion is, time is left to alert.


def run(check: HealthCheck) -> None:
    invocation = check.invocation.with_notion_for(_SECONDS)
    check.unread = ingest_recent(invocation, check.last_check.read_until, check.awake_agents())
    check.notion_errors |= check.unread.databases
    for agent_id, cause in check.unread.pages.items():
        subject = f"A page of {invocation.fleet.name_of(agent_id)}"
        check.faults[subject] = f"{subject} cannot be read. {cause}"


STEPS = [Step(Phase.READ_PAGES, "pages in Notion", run)]
