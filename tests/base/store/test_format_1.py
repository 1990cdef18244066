"""A table, a data folder and a backup that release 46f040e wrote, with what it showed of them.

They end on 2027-01-13 at 10:05 in Chicago. Never edit them.
"""

import gzip
import json
import subprocess
import sys
import uuid
from contextlib import closing, suppress
from pathlib import Path

import pytest

from notion_fleet.base.store.dynamodb import from_attributes
from notion_fleet.base.store.table import Store, StoreUnavailable
from notion_fleet.monitor.runs.migration import moving
from notion_fleet_local.backup.transfer import restore
from notion_fleet_local.embedded.folder import DataFolder
from tests.support.box import KEY

FOLDER = Path(__file__).with_name("release_46f040e")
REWORDED = ("wrote no digest in time", "did not report in time")
SHOWN = json.loads((FOLDER / "shown.json").read_text("utf-8").replace(*REWORDED))
TABLE = json.loads(gzip.decompress((FOLDER / "table.json.gz").read_bytes()))
# The release listed a digest and its audit or ping apart, and no run that timed out.
RUNS = {"Backup": 14, "Watcher": 15, "Hung": 1, "Typist": 1, "Scout": 2, "Known": 1}


def load(box, source, tmp_path):
    operator = box.sandbox.operator
    box.sandbox.variables.update(AGENT_REGISTRY_DATABASE_ID="", REVIEWS_DATABASE_ID="")
    box.at("2027-01-13 10:06")
    if source == "backup":
        restore(operator, FOLDER / "backup.gz", KEY)
    elif source == "table":
        operator.store(30).table.load(map(from_attributes, TABLE))
    else:
        (tmp_path / "fleet.db").write_bytes(gzip.decompress((FOLDER / "fleet.db.gz").read_bytes()))
        with closing(DataFolder(tmp_path).open_table()) as table:
            operator.store(30).table.load(list(table.snapshot()))
    box.sandbox.forget_caches()
    # The stand-in lacks the release's page and agent, which a check would rightly report.
    (scout,) = (agent for agent in box.fleet.agents if agent.notion_agent_id)
    made = box.notion.agents.by_id.pop(box.notion.agents.add("Scout"))
    dashed = str(uuid.UUID(scout.notion_agent_id))
    box.notion.agents.by_id[dashed] = made | {"id": dashed}
    return SHOWN[source]


def states(box):
    agents = box.ok("get-fleet-status")["agents"]
    return {a["agent_name"]: [a["state"], a["acknowledged"], a["problem"]] for a in agents}


def spent(box):
    agents = box.ok("forecast-credits")["agents"]
    return {each["agent_name"]: each["spent_dollars"] for each in agents if each["spent_dollars"]}


def histories(box, shown):
    return {name: box.ok("get-run-history", agent_name=name) for name in shown["states"]}


def assert_is_whole(box, shown):
    found = histories(box, shown)
    assert states(box) == shown["states"]
    assert {name: len(each["runs"]) for name, each in found.items() if each["runs"]} == RUNS
    assert {name: each["missed_slots"] for name, each in found.items()} == shown["missed"]
    assert spent(box) == {name: dollars for name, (_, dollars) in shown["spent"].items() if dollars}
    assert found["Backup"]["runs"][0]["output"] == "borg: disk full"
    assert box.ok("list-review-items")["total"] == 1
    report = {a["agent_name"]: a for a in box.ok("get-fleet-report", days=30)["agents"]}
    assert (report["Backup"]["runs"], report["Backup"]["missed"], report["Silent"]["missed"]) == (
        14,
        1,
        56,
    )


def agents_told(box):
    lines = (line for alert in box.alerts for line in alert["message"].splitlines())
    return [line for line in lines if " — " in line or "recovered" in line]


@pytest.mark.parametrize("source", SHOWN)
def test_nothing_is_lost_and_no_alert_is_repeated(box, source, tmp_path):
    shown = load(box, source, tmp_path)
    assert states(box) == shown["states"]
    assert spent(box)["Watcher"] == shown["spent"]["Watcher"][1]

    box.recover(ticks=5)

    assert_is_whole(box, shown)
    assert agents_told(box) == []
    left = box.sandbox.operator.store(10).table.snapshot()
    assert not [i for i in left if i.format == 1 and i.pk.startswith(("AGENTS", "RUNS#", "METER#"))]


@pytest.mark.parametrize("is_checked", [False, True])
def test_runs_go_on_from_where_the_release_left_them(box, tmp_path, is_checked):
    shown = load(box, "table", tmp_path)
    if is_checked:
        box.tick()

    for name, address in shown["addresses"].items():
        box.http.get(address, params={} if name == "Backup" else {"rid": shown["rid"]})
    box.recover()

    assert agents_told(box) == ["✅ Backup has recovered.", "✅ Hung has recovered."]
    for name in ("Hung", "Running"):
        (run,) = histories(box, shown)[name]["runs"]
        assert (run["outcome"], run["duration_seconds"] // 3600) == ("success", 1)
    assert spent(box)["Backup"] == 13


def test_a_job_that_goes_on_failing_is_not_told_anew(box, tmp_path):
    shown = load(box, "table", tmp_path)

    box.http.get(shown["addresses"]["Backup"] + "/1")
    box.recover()

    assert (agents_told(box), states(box)["Backup"][2][:13]) == ([], "2 runs failed")


def test_it_can_be_cut_off_after_any_commit(box, tmp_path, monkeypatch):
    shown, commit = load(box, "table", tmp_path), Store.commit
    monkeypatch.setattr(moving, "_ITEMS_AT_ONCE", 5)

    def commit_and_die(*args, **more):
        commit(*args, **more)
        raise StoreUnavailable

    with monkeypatch.context() as patch:
        patch.setattr(Store, "commit", commit_and_die)
        for _ in range(20):
            with suppress(StoreUnavailable):
                moving.migrate(box.sandbox.operator.begin(30))
    assert spent(box)["Watcher"] == shown["spent"]["Watcher"][1]
    box.recover()

    assert_is_whole(box, shown)


def test_what_an_old_function_records_during_the_deploy_is_taken_over(box, tmp_path):
    shown = load(box, "table", tmp_path)
    box.tick()
    table = box.sandbox.operator.store(10).table
    failure = max((i for i in TABLE if i["pk"]["S"] == "RUNS#backup"), key=lambda i: i["sk"]["S"])
    item, at = from_attributes(failure), "2027-01-13T16:07:00"
    run = json.loads(item.data)["run"] | {
        "id": "late",
        "agent_id": "running",
        "arrived_at": f"{at}Z",
    }
    run |= {"start": None, "digest_type": "Running"}
    late = item._replace(pk="RUNS#running", sk=f"{at}.000000#late", data=json.dumps({"run": run}))
    table.load([late])

    box.recover()

    assert [run["outcome"] for run in histories(box, shown)["Running"]["runs"]] == ["failed"]
    assert [line.split(":")[0] for line in agents_told(box)] == ["❌ Running — failed"]
    # The old function's own summary is still there for it to read.
    assert any(each.pk == "AGENTS" and each.format == 1 for each in table.snapshot())


def test_several_commands_can_open_a_new_folder_at_once(tmp_path):
    script = """
import sys
from pathlib import Path
from notion_fleet.base.clock import Clock, Deadline
from notion_fleet.base.store.table import Store
from notion_fleet.notion.schema_cache import CachedSchema
from notion_fleet_local.embedded.folder import DataFolder
print(flush=True)
for line in sys.stdin:
    table = DataFolder(Path(line.strip())).open_table()
    store = Store(table, Deadline.after(20, Clock()))
    store.commit(CachedSchema(configured_id=sys.argv[1], json_text=""))
    table.close()
    print("ok", flush=True)
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    commands = [subprocess.Popen([sys.executable, "-c", script, str(n)], **pipes) for n in range(4)]
    for each in commands:
        each.stdout.readline()
    try:
        for number in range(40):
            for each in commands:
                each.stdin.write(f"{tmp_path / str(number)}\n")
            assert [each.stdout.readline() for each in commands] == ["ok\n"] * 4
    finally:
        for each in commands:
            each.kill()
            each.communicate()
