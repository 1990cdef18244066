import pytest

from notion_fleet.monitor.runs.long_runs import LongRun
from notion_fleet.runtime import Runtime
from notion_fleet_local.setup.apply import apply_fleet
from notion_fleet_sandbox.standin.faults import Fault
from tests.extras.github.support import SYNCER, on_github, shown, syncing_fleet
from tests.simulation.steady import steady_world
from tests.support.pages import title_of


@pytest.fixture
def world():
    with steady_world("sqlite") as world:
        apply_fleet(world.sandbox.operator, syncing_fleet().replace("run_on_schedule = true", ""))
        world.sandbox.forget_caches()
        site = world.sandbox.github.add_repo("birchworks/site")
        for number in range(150):
            world.sandbox.github.add_issue(site, f"#{number}")
        yield world


def status(world):
    return world.post("get-fleet-status", {"agent_names": [SYNCER]})["agents"][0]


def test_it_goes_on_as_a_job_shows_its_progress_and_writes_one_digest(world):
    assert world.post("sync-github", {"apply": True}).status == 202
    world.clock.sleep(45)
    assert "0 of 1 repo done, 101 rows written" in status(world)["progress"]
    assert world.post("sync-github", {"apply": True}).status == 202
    world.clock.run_until_idle()

    assert shown(world.rows("github_items")) == on_github(world.sandbox.github)
    assert ["GitHub Sync" in title_of(row) for row in world.rows("docs")] == [True]
    assert (status(world)["progress"], status(world)["last_status"]) == (None, "complete")
    assert world.job_replies[-1]["rows_created"] == 151


def test_one_that_gets_no_further_ends_as_partial(world):
    world.post("sync-github", {"apply": True})
    world.notion.inject(Fault.DROPPED, times=1000, when=lambda call: "GitHub URL" in str(call.body))
    for _ in range(6):
        world.clock.run_until_idle()
        world.clock.jump(300)
        world.sandbox.functions.invoke("dispatch-jobs", {})
    world.clock.run_until_idle()

    assert (status(world)["progress"], status(world)["last_status"]) == (None, "partial")


@pytest.mark.parametrize("how", ["paused", "hopeless"])
def test_one_that_is_given_up_is_a_problem_until_a_sync_ends_well(world, monkeypatch, how):
    def downstream():
        return world.post("check-upstream-status", {"agent_name": SYNCER})["degraded"]

    world.post("write-agent-digest", {"agent_name": SYNCER, "status_value": "ok"})
    world.clock.jump(2 * 3600)
    with monkeypatch.context() as lost:
        lost.setattr(Runtime, "start_job", lambda *_, **__: None)
        assert world.post("sync-github", {"apply": True}).status == 202
        if how == "paused":
            world.post("pause-agent", {"agent_name": SYNCER})
        for _ in range(7):
            world.clock.run_until_idle()
            world.clock.jump(300)
            world.sandbox.functions.invoke("dispatch-jobs", {})
    world.post("resume-agent", {"agent_name": SYNCER})

    assert (status(world)["progress"], status(world)["state"]) == (None, "failed")
    assert downstream()

    world.post("sync-github", {"apply": True})
    world.clock.run_until_idle()
    assert (status(world)["state"], downstream()) == ("ok", False)


def test_no_chain_of_jobs_gets_long_enough_for_lambda_to_cut_it(box, github, monkeypatch):
    started = []
    monkeypatch.setattr(Runtime, "start_job", lambda *_, **__: started.append(True))
    invocation, chains = box.sandbox.operator.begin(30), [0]

    for _ in range(30):
        started.clear()
        agent = invocation.fleet.find(SYNCER)
        LongRun.begin_or_resume(invocation, agent, "sync-github").continue_later()
        if started:
            chains[-1] += 1
        else:
            box.sandbox.functions.invoke("dispatch-jobs", {})
            assert started
            chains.append(0)

    assert chains == [10, 10, 8]
