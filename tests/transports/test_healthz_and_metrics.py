import pytest
from prometheus_client.parser import text_string_to_metric_families

from notion_fleet.upkeep.fleet_changes.keys import create_key

ODD = 'Back"up\\ é'


def scrape(box, key):
    return box.http.get("/metrics", headers={"Authorization": f"Bearer {key}"} if key else {})


def test_healthz_follows_the_health_check_and_not_the_agents(box):
    def healthz():
        reply = box.http.get("/healthz")
        return reply.status_code, reply.text

    assert healthz() == (503, "not ok")
    box.digest(status_value="failed")
    box.tick()
    assert (healthz(), box.http.head("/healthz").status_code) == ((200, "ok"), 200)
    box.clock.advance(minutes=16)
    assert healthz() == (503, "not ok")


@pytest.mark.dynamodb
def test_healthz_fails_with_the_table(box):
    box.tick()
    box.fail_aws({"__type": "AccessDeniedException"}, times=5)

    assert box.http.get("/healthz").status_code == 503


def test_prometheus_reads_each_agents_state_with_a_read_only_key(box):
    box.apply(append=f"[[agents]]\nname = '{ODD}'")
    box.digest(status_value="failed")
    box.tick()

    reply = scrape(box, create_key(box.sandbox.operator.begin(10), None, read_only=True)[1])

    values = {
        (sample.name.removeprefix("notion_fleet_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(reply.text)
        for sample in family.samples
    }
    failed = "GitHub Insyncerator"
    assert (values["healthy",], values["agent_up", failed], values["agent_up", ODD]) == (0, 0, 1)
    assert (values["agent_state", failed, "failed"], values["agent_state", failed, "ok"]) == (1, 0)
    assert values["agent_last_run_timestamp_seconds", failed] == pytest.approx(
        box.clock.now().timestamp(), abs=30
    )
    assert ("agent_last_success_timestamp_seconds", failed) not in values


def test_metrics_refuse_no_key_and_an_agents_key(box):
    keys = (None, "nfk_wrong", box.key_for("Inbox Manager"))

    assert [scrape(box, key).status_code for key in keys] == [401, 403, 403]
