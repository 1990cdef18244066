"""A fleet that syncs, and the rows that it should end with."""

from notion_fleet.fleet.file import default_fleet_text
from notion_fleet_sandbox.standin.github_json import SITE
from tests.support.pages import title_of

SYNCER = "GitHub Insyncerator"
GITHUB = '[github]\nowner = "birchworks"\n'
FLEET_CHANGES = {
    'tools = ["start-agent-run", "audit-github-items", "write-agent-digest"]\n': "",
    '["0 8 * * *"]\nworker = "audit-github-items"': (
        '["0 8 * * *"]\nworker = "sync-github"\nrun_on_schedule = true'
    ),
}


def syncing_fleet():
    text = default_fleet_text()
    for old, new in FLEET_CHANGES.items():
        text = text.replace(old, new)
    return f"{text}\n{GITHUB}"


def sync(box, minutes_later=1):
    box.clock.advance(minutes=minutes_later)
    box.clear_calls()
    box.sandbox.github.calls.clear()
    reply = box.post("sync-github", {"apply": True})
    box.sandbox.functions.wait_for_started()
    return reply


def shown(rows):
    """Each row's URL, title and status."""
    cells = ((title_of(row), row["properties"]) for row in rows)
    return sorted((c["GitHub URL"]["url"], t, c["Status"]["select"]["name"]) for t, c in cells)


def on_github(github):
    repos = [(f"{SITE}/{repo.full_name}", repo.full_name, "Open") for repo in github.repos]
    issues = (issue for repo in github.repos for issue in repo.issues.values())
    return sorted(
        [*repos, *((i.url, i.title, "Merged" if i.is_merged else i.state.title()) for i in issues)]
    )


def row_writes(calls):
    """Those that set an item's columns, as opposed to a digest's or a task's."""
    writes = (c for c in calls if c.method in ("POST", "PATCH") and c.path.startswith("pages"))
    return [c for c in writes if {"Updated", "GitHub URL", "Status"} & set(c.body["properties"])]
