from notion_fleet_sandbox.standin.github import Fault
from notion_fleet_sandbox.standin.github_json import Branch
from tests.extras.consultancy.support import AUDITOR, ago, row, skipped, titles
from tests.extras.github.support import FLEET_CHANGES, GITHUB, sync

ON_SCHEDULE = {'["0 9 * * MON"]\ndepends_on': '["0 9 * * MON"]\nrun_on_schedule = true\ndepends_on'}


def descriptions(reply, rule):
    return [each["description"] for each in reply["findings"] if each["rule"] == rule]


def test_a_branch_is_stale_from_30_days_unless_default_or_protected(box, site):
    old = ago(box, days=30, minutes=1)
    site.branches = {f"fresh-{n}": Branch(ago(box, days=29)) for n in range(100)}
    site.branches |= {"main": Branch(old), "release": Branch(old, True), "idea": Branch(old)}
    site.alerts = ["low"] * 100 + ["critical"]
    sync(box)

    reply = box.ok("audit-github-items", agent_name=AUDITOR)

    assert reply["status_value"] == "complete"
    assert descriptions(reply, "stale_branch") == [
        "idea of birchworks/site has had no commit for 30 days"
    ]
    assert descriptions(reply, "vulnerability") == [
        "birchworks/site has 101 open alerts: 1 critical, 100 low"
    ]


def test_what_github_will_not_say_is_unknown_and_not_none(box, github, site):
    site.hides_branches = True
    github.faults.append(Fault("/site/dependabot", 403, message="Resource not accessible"))
    github.add_repo("birchworks/clean")
    sync(box)

    reply = box.ok("audit-github-items", agent_name=AUDITOR)

    assert (reply["status_value"], skipped(reply)) == ("partial", {"stale_branch", "vulnerability"})
    hidden, clean = reply["repos"]
    assert (hidden["stale_branches"], hidden["open_alerts"]) == (None, None)
    assert (clean["stale_branches"], sum(clean["open_alerts"].values())) == (0, 0)
    assert "birchworks/site" in reply["data_completeness_notice"]


def test_a_feature_that_a_repo_has_turned_off_is_no_failure(box, site):
    site.alerts, site.has_issues = None, False
    assert sync(box)["status_value"] == "complete"

    reply = box.ok("audit-github-items", agent_name=AUDITOR)

    assert (reply["status_value"], reply["repos"][0]["open_alerts"]) == ("complete", None)
    assert descriptions(reply, "alerts_off") == ["birchworks/site has Dependabot alerts turned off"]


def test_a_spot_check_starts_the_auditor_once_for_the_clients_concerned(box, github, site, add):
    box.apply(replace=FLEET_CHANGES | ON_SCHEDULE, append=GITHUB)
    api = github.add_repo("birchworks/api")
    site.alerts = api.alerts = ["high"]
    sync(box)
    for repo, client in ((site, "Birch"), (api, "Cedar")):
        link = {"Client": {"relation": [{"id": add("clients", client).id}]}}
        box.edit_page(row(box, "github_items", repo.full_name)["id"], properties=link)
    for number in range(10):
        github.add_issue(site, f"#{number}", ago(box, days=7, minutes=-2))
    assert sync(box, minutes_later=3)["spot_check"] is True

    for _ in range(2):
        box.clock.advance(minutes=5)
        box.ok("_sandbox/jobs")

    (title,) = (each for each in titles(box) if "Client Repo Audit" in each)
    text = "\n".join(box.lines(row(box, "docs", title)["id"]))
    assert "birchworks/site has 1 open alert" in text
    assert "birchworks/api" not in text
    assert [e.get("worker") for e in box.log_entries if e["message"] == "Handled"].count(
        "audit-github-items"
    ) == 1


def test_a_handoff_starts_neither_a_paused_agent_nor_the_briefing(box, site):
    box.apply(replace=FLEET_CHANGES | ON_SCHEDULE, append=GITHUB)
    box.ok("pause-agent", agent_name=AUDITOR)
    for target in (AUDITOR, "Morning Briefing"):
        box.handoff(target_agent=target)

    box.ok("_sandbox/jobs")

    assert not [each for each in titles(box) if "Audit" in each or "Briefing" in each]
