"""The lines to paste into an agent's prompt. It pays for each one at every run."""

from collections.abc import Iterator

from notion_fleet.contract.catalog import WORKERS
from notion_fleet.fleet.model import Agent, Fleet


def instructions(fleet: Fleet, agent: Agent) -> str:
    # Where fleet.toml names no tools, nothing says that its job needs any but these.
    tools = set(agent.tools or ("start-agent-run", "write-agent-digest", agent.worker or ""))
    steps = [text for tool, text in _steps(fleet, agent, tools) if tool in tools]
    return "\n".join(
        [
            f'You are "{agent.name}". Your key tells the notion-fleet tools so.',
            *(f"- {step}" for step in steps),
            "- If a tool refuses a call, mend what its error names and call it again. "
            "If it says queued, it is saved: do not send it again.",
        ]
    )


def _steps(fleet: Fleet, agent: Agent, tools: set[str]) -> Iterator[tuple[str, str]]:
    notice = "If degraded is true, put data_completeness_notice into your digest's input_versions."
    start = (
        "First call start-agent-run. If proceed is false, stop and write no digest. "
        "Otherwise deal with its handoffs and answers."
    )
    yield "start-agent-run", f"{start} {notice}" if agent.depends_on else start
    if "start-agent-run" not in tools and agent.depends_on:
        names = ", ".join(upstream.name for upstream in fleet.upstream_of(agent))
        yield (
            "check-upstream-status",
            f"First call check-upstream-status with require_current_cycle for {names}. {notice}",
        )
    is_whole_run = agent.worker in tools and not WORKERS[agent.worker].follows_digest(fleet, agent)
    if agent.worker and is_whole_run:
        yield (
            agent.worker,
            f"Call {agent.worker} for the counting and the dates. With apply: true it also writes "
            "your digest, and your run is done.",
        )
    yield from ((name, each.instruction) for name, each in WORKERS.items() if each.instruction)
    types = " or ".join(f'"{each}"' for each in agent.digest_types)
    yield (
        "write-agent-digest",
        f"{'Otherwise report' if is_whole_run else 'Report'} every run with one "
        "write-agent-digest, also when it failed or found nothing. In metrics, give the same one "
        "or two counts of what you handled each time. Say partial or failed if any "
        f"of the work was not done.{f' Give doc_type {types}.' if agent.digest_types[1:] else ''}",
    )
    if agent.worker and not is_whole_run:
        yield (
            agent.worker,
            f"Last, after that digest, call {agent.worker} with apply: true for the counting and "
            "the dates.",
        )
