SCORECARD = "Client Health Scorecard"


def test_each_upstream_agent_is_judged_by_its_own_cycle_in_one_notice(box):
    for at, name, value in (
        ("2027-01-22 18:00", "VEP Weekly Reporter", "complete"),
        ("2027-01-29 17:00", "Time Log Auditor", "complete"),
        ("2027-02-01 09:00", "Docs Librarian", "partial"),
    ):
        box.at(at)
        box.digest(name, status_value=value)
    box.at("2027-02-01 10:00")

    reply = box.ok("start-agent-run", agent_name=SCORECARD)

    assert [each["status"] for each in reply["upstream"]] == ["partial", "complete", "stale"]
    notice = reply["data_completeness_notice"]
    assert (reply["degraded"], notice.count("⚠️ Data Completeness Notice:")) == (True, 1)
    assert ("Docs Librarian" in notice, "Time Log" in notice, "VEP" in notice) == (
        True,
        False,
        True,
    )


def test_with_nothing_upstream_the_data_is_current_and_notion_is_not_asked(box):
    reply = box.ok("start-agent-run", agent_name="Inbox Manager")

    assert (reply["degraded"], reply["data_completeness_notice"]) == (False, "Data is current")
    assert box.notion.calls == []


def test_it_lists_the_handoffs_that_its_last_run_cannot_have_seen(box):
    def start():
        box.clock.advance(minutes=1)
        handoffs = box.ok("start-agent-run", agent_name="Personal Ops Manager")["handoffs"]
        return [(each["escalation_reason"], each["task_url"]) for each in handoffs]

    task = box.handoff("Before the run")["task_url"]
    box.handoff("For someone else", target_agent="Sam")
    assert start() == [("Before the run", task)]
    assert start() == [("Before the run", task)]  # the first try wrote no digest
    box.handoff("During the run", create_task=False)
    box.digest("Personal Ops Manager")

    assert start() == [("During the run", None)]
    box.digest("Personal Ops Manager")
    assert start() == []
    assert len(box.ok("list-handoffs")["handoffs"]) == 3


def test_a_handoff_is_offered_again_after_a_failed_run_or_one_with_no_model(box):
    box.handoff(target_agent="Docs Librarian", create_task=False)
    box.ok("start-agent-run", agent_name="Docs Librarian")
    box.digest("Docs Librarian", status_value="failed")
    box.ok("audit-docs", apply=True)

    assert len(box.ok("start-agent-run", agent_name="Docs Librarian")["handoffs"]) == 1


def test_a_second_digest_of_one_run_does_not_hide_a_handoff(box):
    box.ok("start-agent-run", agent_name="Personal Ops Manager")
    box.handoff(create_task=False)
    for summary in ("Done", "Done, corrected"):
        box.digest("Personal Ops Manager", summary=summary)

    assert len(box.ok("start-agent-run", agent_name="Personal Ops Manager")["handoffs"]) == 1


def test_an_upstream_agent_that_has_timed_out_is_not_current(box):
    box.digest()
    box.at("2027-01-14 07:35")
    box.ok("start-agent-run", agent_name="GitHub Insyncerator")
    box.at("2027-01-14 08:45")

    started = box.ok("start-agent-run", agent_name="Client Repo Auditor")

    for reply in (started, box.check(max_age_hours=48)):
        assert (reply["degraded"], "timed out" in reply["data_completeness_notice"]) == (True, True)
