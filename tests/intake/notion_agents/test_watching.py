import pytest

from notion_fleet_sandbox.standin.faults import Fault
from tests.support.notion_agents import APPROVAL, ERROR, Scout


def is_agents_call(call):
    return call.path.startswith(("agents/", "sessions/"))


def test_a_stall_on_approval_is_a_problem_at_the_next_check_until_a_good_run(box, scout):
    box.at("2027-01-13 09:00")
    session = scout.agents.run(scout.id, "requires_action", required_actions=APPROVAL)
    box.tick("2027-01-13 09:01")

    assert scout.status["state"] == "failed"
    assert "wait for approval in Notion (Run write-agent-digest)" in box.alerts[0]["message"]

    box.tick("2027-01-13 11:00")
    box.clock.advance(minutes=1)
    scout.digest(run_time="2027-01-13T09:00")
    scout.agents.update_run(session, "completed", credits_used=20)
    box.tick("2027-01-13 11:05")

    assert scout.subjects == ["Scout failed", "Scout has recovered"]


def test_a_failed_run_is_one_problem_with_notions_reason_and_no_timeout_or_miss(box, scout):
    box.at("2027-01-13 09:00")
    session = scout.agents.run(scout.id)
    box.ok("start-agent-run", agent_name="Scout")
    box.tick("2027-01-13 09:01")
    scout.agents.update_run(session, "failed", error=ERROR, credits_used=5)
    for at in ("09:02", "09:04", "11:00"):
        box.tick(f"2027-01-13 {at}")

    assert [(p["kind"], p["count"]) for p in scout.status["open_problems"]] == [("failed", 1)]
    assert "The mailbox is locked." in scout.status["problem"]
    assert scout.subjects == ["Scout failed"]


def test_a_run_that_fails_after_its_good_digest_is_a_problem_for_its_readers(box, scout):
    box.at("2027-01-13 09:00")
    session = scout.agents.run(scout.id)
    scout.digest()
    box.clock.advance(minutes=1)
    scout.agents.update_run(session, "failed", error=ERROR)
    box.tick()

    assert box.check("Scout")["degraded"]


def test_a_personal_agents_reason_stays_in_notion(box, scout):
    scout.apply('database = "home_docs"')
    scout.agents.run(scout.id, "failed", error=ERROR)
    box.tick()

    assert "tool_error" in box.alerts[0]["message"]
    assert "mailbox" not in f"{box.alerts} {scout.status} {box.logs}"


def test_an_agent_out_of_credits_is_a_problem_for_as_long_as_it_is_paused(box, scout):
    scout.agents.pause(scout.id, "credit_limit")
    box.tick()
    box.tick("2027-01-13 08:10")
    assert "Notion paused it (it reached its credit limit" in scout.status["problem"]
    assert scout.subjects == ["Scout failed"]

    box.at("2027-01-13 08:40")
    scout.digest()
    box.tick("2027-01-13 08:41")
    assert scout.status["state"] == "failed"

    scout.agents.change(scout.id, status="active", pause_reason=None)
    box.at("2027-01-13 09:00")
    scout.digest()
    box.tick()
    assert scout.status["state"] == "ok"


def test_a_completed_run_with_no_digest_is_still_missing_and_still_costs(box, scout):
    box.at("2027-01-13 09:00")
    scout.agents.run(scout.id, "completed", credits_used=30)
    box.tick("2027-01-13 10:05")

    assert (scout.status["state"], scout.spent) == ("missing", 0.3)


def test_the_meter_takes_the_place_of_a_digests_own_figure(box, scout):
    box.at("2027-01-13 09:00")
    session = scout.agents.run(scout.id, credits_used=10)
    box.tick("2027-01-13 09:01")
    box.at("2027-01-13 09:20")
    scout.digest(usage={"credits": 35})
    assert scout.spent == 0.1

    scout.agents.update_run(session, "completed", credits_used=42)
    box.tick("2027-01-13 09:21")
    box.tick("2027-01-13 09:22")

    (run,) = box.ok("get-run-history", agent_name="Scout")["runs"]
    assert (scout.spent, run["cost_dollars"], run["cost_basis"]) == (0.42, 0.42, "meter")


def test_a_loop_is_told_once_paused_at_its_budget_and_disabled_in_the_same_check(box, scout):
    scout.apply("monthly_budget_dollars = 30\npause_over_budget = true\npause_in_notion = true")
    box.notion.short_pages = True
    for _ in range(3):
        for _ in range(40):
            box.clock.advance(seconds=7)
            scout.agents.run(scout.id, "completed", credits_used=25)
        assert scout.in_notion == "active"
        box.tick()

    assert scout.subjects == ["Scout had a burst of runs", "Scout is at 100% of its budget"]
    assert (scout.spent, scout.in_notion) == (30, "disabled")

    box.tick("2027-02-01 00:01")
    assert (scout.in_notion, scout.status["open_problems"]) == ("active", [])


def test_what_failed_and_was_mended_before_we_watched_is_no_news(box):
    scout = Scout(box)
    scout.agents.run(scout.id, "failed", error=ERROR, credits_used=10)
    for day in (13, 14, 15):
        box.at(f"2027-01-{day} 09:00")
        scout.digest()
    box.tick()

    assert (scout.subjects, scout.status["state"], scout.spent) == ([], "ok", 0.1)


@pytest.mark.parametrize(
    "cause",
    [
        lambda box, scout: setattr(box.notion, "personal_token", "another"),
        lambda box, scout: scout.agents.by_id.clear(),
        lambda box, scout: scout.agents.change(scout.id, status="hibernating"),
        lambda box, scout: scout.agents.change(scout.id, name=None),
        lambda box, scout: scout.agents.run(scout.id, "dreaming"),
        lambda box, scout: scout.agents.run(scout.id, "completed", credits_used=None),
    ],
    ids=["refused", "unlisted", "agent status", "new form", "run status", "hidden credits"],
)
def test_what_is_unknown_is_reported_once_and_changes_nothing_else(box, scout, cause):
    scout.digest(usage={"credits": 10})
    cause(box, scout)
    for at in ("08:06", "08:08", "08:30"):
        box.tick(f"2027-01-13 {at}")

    assert [subject.partition(":")[0] for subject in scout.subjects] == ["Unknown"]
    assert (box.ok("get-fleet-status")["healthy"], scout.spent) == (True, 0.1)


def test_a_short_outage_is_no_news_and_hides_no_run(box, scout):
    box.tick()
    box.notion.inject(Fault.UNAVAILABLE, times=None, when=is_agents_call)
    scout.agents.run(scout.id, "failed", error=ERROR)
    box.tick("2027-01-13 08:30")
    assert not box.alerts

    box.recover(ticks=1)
    assert scout.subjects == ["Scout failed"]


@pytest.mark.parametrize("size", [11, 100])
def test_a_quiet_check_makes_two_more_calls_whatever_the_size(box, size):
    def calls(link):
        ids = [box.notion.agents.add(f"Agent {n}") for n in range(size)]
        entries = (f'[[agents]]\nname = "A{n}"\n{link(id_)}' for n, id_ in enumerate(ids))
        box.apply("\n".join(entries))
        box.tick()
        box.clear_calls()
        box.recover(ticks=1)
        return len(box.notion.calls)

    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(box.sandbox.variables, "AGENT_REGISTRY_DATABASE_ID", "")
        assert calls(lambda _: "") + 2 == calls(lambda id_: f'notion_agent_id = "{id_}"')


@pytest.mark.parametrize("has_written", [False, True])
def test_a_stopped_run_is_made_up_only_by_its_own_work(box, scout, has_written):
    box.apply(f"""
        [[agents]]
        name = "Scout"
        notion_agent_id = "{scout.id}"
        digest_types = ["Scan", "Cleanup"]
        schedule = [{{ cron = "0 9 13 * *", digest_type = "Cleanup" }}]
    """)
    box.at("2027-01-13 09:00")
    session = scout.agents.run(scout.id)
    if has_written:
        scout.digest(digest_type_override="Cleanup")
    box.at("2027-01-13 09:01")
    scout.agents.update_run(session, "failed", error=ERROR)
    box.tick("2027-01-13 09:05")

    for hour, digest_type, state in ((11, "Scan", "failed"), (13, "Cleanup", "ok")):
        box.at(f"2027-01-13 {hour}:00")
        scout.digest(digest_type_override=digest_type, run_time=f"2027-01-13T{hour}:00")
        assert scout.status["state"] == state


def test_a_chat_during_a_run_does_not_make_its_digest_cost_twice(box, scout):
    box.at("2027-01-13 09:00")
    session = scout.agents.run(scout.id)
    box.at("2027-01-13 09:02")
    scout.agents.run(scout.id, "completed", credits_used=5)
    box.at("2027-01-13 09:20")
    scout.digest(usage={"credits": 35})
    scout.agents.update_run(session, "completed", credits_used=40)
    box.tick()

    assert scout.spent == 0.45


def test_a_run_whose_end_we_never_hear_of_hides_no_later_cost(box, scout):
    scout.apply("monthly_budget_dollars = 5")
    scout.agents.run(scout.id, credits_used=10)
    box.tick()
    box.notion.personal_token = "another"

    box.at("2027-01-13 12:00")
    scout.digest(usage={"dollars": 6})
    box.tick()

    assert scout.spent == 6.1
    assert "Scout is at 122% of its budget" in scout.subjects


def test_runs_that_notion_leaves_out_are_unknown_and_not_taken_for_none(box, scout):
    scout.agents.read_only.add(scout.id)
    scout.agents.run(scout.id, "failed", error=ERROR)

    box.recover(ticks=3)

    assert scout.subjects == ["Unknown: how the runs of Scout went"]
