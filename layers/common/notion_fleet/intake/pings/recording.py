"""Recording a ping as a start or a report. It takes no call to Notion."""

from datetime import datetime

from notion_fleet.base.errors import NotSetUp
from notion_fleet.base.text import clip
from notion_fleet.fleet.keys import PingKey
from notion_fleet.fleet.metrics import read_metrics
from notion_fleet.fleet.model import Agent, Fleet
from notion_fleet.fleet.slugs import agents_with_slug
from notion_fleet.intake.pings.output import cause_in, last_bytes, words_in_output
from notion_fleet.intake.pings.rules import (
    Ping,
    TooManyPings,
    UnknownAddress,
    refilled_after_one_more,
)
from notion_fleet.intake.pings.settings import PingSettings
from notion_fleet.monitor.runs.rules.attaching import ONE_RUN_WITHIN, Ids
from notion_fleet.monitor.runs.rules.reports import Report
from notion_fleet.monitor.runs.run_log import RunLog
from notion_fleet.runtime import Invocation

_LINE_LENGTH = 300


def key_of(invocation: Invocation, ping: Ping) -> PingKey:
    key = invocation.store.get(PingKey.at(PingKey.hash_of(ping.secret)))
    if key is None or not key.works_at(invocation.now):
        raise UnknownAddress
    return key


def agent_of(fleet: Fleet, key: PingKey, ping: Ping) -> Agent | None:
    if key.agent_id:
        return fleet.by_id(key.agent_id)
    agents = agents_with_slug(fleet, ping.slug or "")
    if agents[1:]:
        raise NotSetUp("ambiguous slug")
    return agents[0] if agents else None


def record_ping(invocation: Invocation, key: PingKey, agent: Agent, ping: Ping) -> None:
    ids: Ids = {"rid": ping.rid} if ping.rid else {}

    def commit() -> None:
        log, now = RunLog.read(invocation, agent), invocation.clock.now()
        if ping.signal == "log":
            _count_against_rate(log, f"{key.id}#logs", now)
            _add_log_lines(log, ping, ids, now)
        elif ping.signal == "start":
            _count_against_rate(log, key.id, now)
            log.start("ping", now, ids)
            if ping.output:
                _add_log_lines(log, ping, ids, now)
        else:
            _end(log, key, ping, ids, now)
        log.commit()

    invocation.store.until_committed(commit)


def _count_against_rate(log: RunLog, sender: str, now: datetime) -> None:
    """A job has a rate for each address, and another for log lines, so none silences the rest."""
    times = {name: at for name, at in log.stored.pings_refilled_at.items() if at > now}
    settings = log.invocation.fleet.settings(PingSettings)
    times[sender] = refilled_after_one_more(times.get(sender, now), settings, now)
    log.stored.pings_refilled_at = times


def _add_log_lines(log: RunLog, ping: Ping, ids: Ids, now: datetime) -> None:
    report = Report(id="log", source="log", at=now, has_verdict=False)
    run = log.run_of_report(report, ids)
    earlier = run.report(report.id) if run else None
    lines = filter(None, ((earlier.output or "").rstrip("\n") if earlier else "", ping.output))
    output = last_bytes("\n".join(lines))
    metrics = read_metrics(
        [*(earlier.metrics if earlier else {}).items(), *ping.metrics.items()], []
    )
    found = (earlier and earlier.words_found) or words_in_output(
        ping.whole_output, log.agent.failure_words
    )
    if output or metrics:
        log.report(report.but(output=output or None, metrics=metrics, words_found=found), ids)


def _end(log: RunLog, key: PingKey, ping: Ping, ids: Ids, now: datetime) -> None:
    report, refused_at = _report(ping, log.agent, now), log.summary.refused_at
    if refused_at and not report.failure and now - refused_at <= ONE_RUN_WITHIN:
        log.summary = log.summary.but(refused_at=None)
        return  # The agent was told not to proceed, and this is its clean exit.
    run = log.run_of_report(report, ids) if ids or log.summary.open_runs else None
    if run and ids and run.report(report.id):
        return  # It was sent again.
    try:
        _count_against_rate(log, key.id, now)
    except TooManyPings:
        # The end of a started run and fresh bad news always count. Neither can flood.
        latest = log.summary.latest
        is_bad_news = report.failure and not (latest and latest.failure)
        if not (is_bad_news or (run and run.starts and not run.has_ended)):
            raise
    logged = run.output if run else None
    if report.failure and logged and not ping.output:
        report = report.but(reason=_reason(ping, logged))
    log.report(report, ids)


def _report(ping: Ping, agent: Agent, now: datetime) -> Report:
    is_good = ping.signal == "success"
    last_line = ping.output.strip().rpartition("\n")[2].strip()
    reason = None if is_good else _reason(ping, ping.output)
    return Report(
        id=ping.signal,
        source="ping",
        at=now,
        run_time=now,
        title="Ping",
        status_type="sync",
        status="complete" if is_good else "failed",
        is_heartbeat=is_good and not last_line,
        summary=(clip(last_line, _LINE_LENGTH) or None) if is_good else reason,
        reason=reason,
        output=ping.output or None,
        exit_status=ping.exit_status,
        metrics=dict(ping.metrics),
        words_found=words_in_output(ping.whole_output, agent.failure_words),
    )


def _reason(ping: Ping, output: str) -> str | None:
    status = f"Exit status {ping.exit_status}" if ping.exit_status else ""
    return clip(": ".join(filter(None, (status, cause_in(output)))), _LINE_LENGTH) or None
