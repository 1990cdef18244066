"""JSON and TOML that do not parse get a message that names the cause."""

import pytest

from notion_fleet.base.errors import InvalidFleet
from notion_fleet.fleet.file import default_fleet_text, parse_fleet

BODY = '{"agent_name": "Inbox Manager"}'


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (f"```json\n{BODY}\n```", "code fence"),
        (f"Here is the request:\n```\n{BODY}\n```\n", "code fence"),
        (f"{BODY}\n```", "code fence"),
        (f"// the check\n{BODY}", "comments"),
        ('{"agent_name": /* who */ "Inbox Manager"}', "comments"),
        ('{"agent_name": "Inbox Manager" # who\n}', "comments"),
        ('{"agent_name": "Inbox Manager",\n}', "trailing comma"),
        ('{"agent_name": "Inbox Manager", "x": [1, ]}', "trailing comma"),
        ('{"agent_name":\u00a0"Inbox Manager"}', "no-break space"),
        ("{“agent_name”: “Inbox Manager”}", "curly quotes"),
        ("{'agent_name': 'Inbox Manager'}", "single quotes"),
        ('{"agent_name": "Inbox Manager", "require_current_cycle": True}', "true, false"),
        ('{"agent_name": "Inbox Manager', "Unterminated string"),
    ],
)
def test_a_body(box, body, cause):
    reply = box.post("check-upstream-status", content=body.encode())

    assert (reply.status, cause in reply["error"]) == (400, True), reply


def test_a_fence_inside_a_string_is_not_blamed(box):
    reply = box.post("check-upstream-status", content='{"a" 1, "b": "x\n```\ny\n```\n"}')

    assert (reply.status, "fence" in reply["error"]) == (400, False)


@pytest.mark.parametrize(
    ("sent", "cause"),
    [('[{"description": "A"},]', "trailing comma"), ("```json\n[]\n```", "code fence")],
)
def test_a_list_inside_a_string(box, sent, cause):
    error = box.digest(needs_review=sent)["error"]

    assert (error.startswith("needs_review: "), cause in error) == (True, True)


def test_snapshot_data_that_only_looks_like_json_is_kept_as_text_with_a_warning(box):
    sent = {"agent_name": "Inbox Manager", "name": "n", "status_value": "complete"}

    (warning,) = box.ok("publish-snapshot", **sent, data='{"unread": 4,}')["warnings"]

    assert "trailing comma" in warning
    assert box.ok("read-snapshot", name="n")["data"] == '{"unread": 4,}'


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ("format = 1", "format\u00a0= 1", "no-break space"),
        ("[limits]", "\u200b[limits]", "zero width space"),
        ("# Your fleet.", "```toml\n# Your fleet.", "code fence"),
        ("# Your fleet.", "Here is your file:\n```toml\n# Your fleet.", "code fence"),
        ("format = 1", 'format = "1"', "format: should be 1, without quotes"),
        ("format = 1", "format = 1\nformat = 1", "appears once"),
        ("format = 1", "format = 1 // the version", "starts with #"),
        ("suspended = true", "suspended = True", "lower case"),
        ('"America/Chicago"', "“America/Chicago”", "curly quotes"),
        ('"America/Chicago"', "America/Chicago", "in straight quotes"),
        ("\n", "\r", "carriage return"),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_fleet_file(right, wrong, cause, line_end):
    text = default_fleet_text().replace(right, wrong).replace("\n", line_end)

    with pytest.raises(InvalidFleet, match=cause):
        parse_fleet(text)
