import base64
import hashlib
import hmac

from tests.support import bodies

LOUD = "<!channel> @everyone <@1> *bold* _it_ [a](https://example.com) & more"


def alert_of(box, *texts):
    flags = [each | {"urgent": True} for each in bodies.flagged(*texts)]
    return box.digest(flagged_items=flags)["page_url"]


def test_an_agents_text_calls_nobody_and_formats_nothing(box, receiver):
    slack, discord = receiver("slack"), receiver("discord")

    url = alert_of(box, LOUD)

    assert "&lt;!channel&gt; @everyone &lt;@1&gt; *bold*" in slack.texts[0]
    assert (slack.bodies[0]["mrkdwn"], "<" in slack.texts[0]) == (False, False)
    assert r"\<@1\> \*bold\* \_it\_ \[a\](" in discord.texts[0]
    assert discord.bodies[0]["allowed_mentions"] == {"parse": []}
    assert slack.texts[0].splitlines()[-1] == discord.texts[0].splitlines()[-1] == url


def test_a_long_alert_is_split_and_a_break_repeats_no_part(box, receiver):
    discord = receiver("discord")
    discord.script = [200, 500]
    items = [f"{number} {'😀' * 280}" for number in range(8)]

    alert_of(box, *items)
    box.tick()

    assert all(len(text.encode("utf-16-le")) <= 4000 for text in discord.texts)
    assert ["\n".join(discord.texts).count(item) for item in items] == [1] * 8


def test_ntfy_gets_json_at_its_root_with_the_token_of_the_address(box, receiver):
    ntfy = receiver("ntfy", credentials=":tk_abc@")

    url = alert_of(box, "Fraud")

    (request,), (body,) = ntfy.taken, ntfy.bodies
    assert (request.path, request.headers["authorization"]) == ("/hooks/", "Bearer tk_abc")
    assert (body["topic"], body["priority"], body["click"]) == ("s3cr3t-t0pic", 5, url)


def test_a_webhook_is_signed_and_keeps_its_id_when_sent_again(box, receiver):
    hook = receiver("webhook")
    hook.script = ["drop"]

    alert_of(box, "Fraud")
    box.tick()

    first, second = (request.headers for request in hook.requests)
    key = base64.b64decode(hook.channel.address.signing_secret.removeprefix("whsec_"))
    signed = f"{second['webhook-id']}.{second['webhook-timestamp']}.".encode() + hook.taken[0].body
    expected = base64.b64encode(hmac.new(key, signed, hashlib.sha256).digest()).decode()
    assert second["webhook-signature"] == f"v1,{expected}"
    assert first["webhook-id"] == second["webhook-id"] == hook.bodies[0]["id"]
