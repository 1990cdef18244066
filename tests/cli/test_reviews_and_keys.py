from tests.support import bodies


def test_a_resolved_item_is_listed_with_its_answer_and_can_be_reopened(box, cli):
    box.digest(needs_review=bodies.reviews("Archive it?"))
    item_id = cli("reviews", "list", "--json").json["items"][0]["id"]
    cli("reviews", "resolve", item_id, "--answer", "Yes")
    assert cli("reviews", "list", "--resolved").out.split()[-3:] == ["Yes", "not", "yet"]

    assert [cli("reviews", "reopen", item_id).code for _ in range(2)] == [0, 1]
    assert "Archive it?" in cli("reviews", "list").out


def test_a_read_only_key_is_the_fleets_and_is_listed_as_such(box, cli):
    key = cli("keys", "create", "--read-only").out.strip()

    assert box.post("pause-agent", {"agent_name": "Inbox Manager"}, key).status == 403
    assert "(read-only)" in cli("keys", "list").out
    assert cli("keys", "create", "Inbox Manager", "--read-only").code == 2


def test_a_ping_address_with_no_agent_is_the_fleets(box, cli):
    address = cli("keys", "create", "--ping").out.strip()

    assert box.http.get(f"{address}/inbox-manager").text == "OK"
    assert "(fleet)" in cli("keys", "list").out
