from notion_fleet_local.setup.instructions import instructions

SYNC = "GitHub Insyncerator"


def test_the_syncing_agent_is_not_told_that_an_audit_is_its_whole_run(fleet):
    for_the_sync = instructions(fleet, fleet.find(SYNC))
    assert "your run is done" not in for_the_sync
    assert for_the_sync.index("write-agent-digest") < for_the_sync.index("audit-github-items")
    assert "your run is done" in instructions(fleet, fleet.find("Client Repo Auditor"))
