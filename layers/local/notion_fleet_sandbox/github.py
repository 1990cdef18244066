"""An invented organisation for the GitHub stand-in, with a stale branch and open alerts."""

from datetime import datetime, timedelta

from notion_fleet_sandbox.standin.github import GitHubStandIn
from notion_fleet_sandbox.standin.github_json import Branch

OWNER = "birchworks"


def seed_github(github: GitHubStandIn, now: datetime) -> None:
    def ago(days: int) -> datetime:
        return now - timedelta(days=days)

    site, billing, _ = (
        github.add_repo(f"{OWNER}/{name}", ago(2)) for name in ("site", "billing", "handbook")
    )
    github.add_issue(site, "The footer overlaps on phones", ago(3))
    github.add_issue(site, "Fix the footer", ago(1), is_pr=True)
    github.add_issue(site, "Duplicate of the footer report", ago(1))
    github.add_issue(billing, "Round tax by line", ago(12), is_pr=True)
    github.add_issue(billing, "Send receipts", ago(4), is_pr=True, state="closed", is_merged=True)
    site.branches |= {"redesign": Branch(ago(45)), "release": Branch(ago(200), protected=True)}
    billing.alerts = ["high", "low", "low"]
