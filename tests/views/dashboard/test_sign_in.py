import re
from datetime import timedelta

import httpx
import pytest

from notion_fleet_local.dashboard import sign_in_link
from notion_fleet_local.setup.keys import create_key, list_keys, revoke_key
from notion_fleet_local.target import Target
from tests.support.box import KEY
from tests.support.dashboard import forms_in, press, signed_in, state_of

AGENT = "Inbox Manager"
AGENT_PAGE = "/dashboard/agent?name=Inbox+Manager"
SIGN_IN = "/dashboard/sign-in"


def is_let_in(box):
    return box.http.get("/dashboard").status_code == 200


def new_link(box, key=KEY):
    return sign_in_link(Target(url=box.sandbox.url, key=key))


def use(box, link):
    return httpx.post(box.sandbox.url + SIGN_IN, data={"link": link.partition("link=")[2]})


def test_with_no_session_there_is_only_the_form(box):
    for path in ("/dashboard", AGENT_PAGE, "/dashboard/sign-out", "/dashboard/link"):
        assert box.http.get(path).headers["location"].startswith(SIGN_IN)
        assert box.http.post(path, data={"do": "pause", "agent": AGENT}).status_code == 401

    assert state_of(box, AGENT)["pause"] is None


def test_only_an_operators_key_signs_in_or_makes_a_link(box):
    for key in (box.key_for(AGENT), "wrong", ""):
        response = box.http.post(SIGN_IN, data={"key": key})
        assert (response.status_code, "set-cookie" in response.headers) == (401, False)
        assert box.post("dashboard/link", key=key).status == 401

    signed_in(box, f" {KEY}\n")
    assert is_let_in(box)


def test_the_cookie_is_secure_but_on_plain_loopback_and_neither_it_nor_the_key_is_kept(box):
    def cookie(**headers):
        return box.http.post(SIGN_IN, data={"key": KEY}, headers=headers).headers.get("set-cookie")

    secure, local = cookie(**{"x-forwarded-proto": "https"}), cookie()

    assert re.fullmatch(
        r"__Host-\S+ Max-Age=2592000; Path=/; Secure; HttpOnly; SameSite=Lax", secure
    )
    assert ("Secure" in local, "HttpOnly" in local, KEY in local) == (False, True, False)
    assert cookie(**{"x-forwarded-proto": "http", "host": "fleet.example.com"}) is None
    kept = str(list(box.sandbox.operator.store(10).table.snapshot())) + box.logs
    assert not any(secret in kept for secret in (KEY, *box.http.cookies.values()))


@pytest.mark.parametrize("ending", ["revoked", "expired", "a month", "signed out"])
def test_a_session_and_a_link_end_with_their_key(box, ending):
    life = timedelta(minutes=5) if ending == "expired" else None
    _, key = create_key(box.sandbox.operator, None, life=life)
    cookie, link = signed_in(box, key).headers["set-cookie"].partition(";")[0], new_link(box, key)
    assert is_let_in(box)

    {
        "revoked": lambda: revoke_key(box.sandbox.operator, key),
        "expired": lambda: box.clock.advance(minutes=5),
        "a month": lambda: box.clock.advance(days=30),
        "signed out": lambda: box.http.post("/dashboard/sign-out"),
    }[ending]()

    assert box.http.get("/dashboard", headers={"cookie": cookie}).status_code == 303
    assert use(box, link).status_code == (303 if ending == "signed out" else 401)


def test_a_link_outlives_previews_and_then_works_once(box):
    link = new_link(box)
    for _ in range(2):
        assert "set-cookie" not in httpx.get(link).headers

    answers = box.at_once([lambda: use(box, link).status_code] * 4)

    assert sorted(answers) == [303, 401, 401, 401]


def test_a_link_expires_and_is_no_session(box):
    link = new_link(box)
    (name,) = use(box, new_link(box)).cookies
    cookie = {"cookie": f"{name}={link.partition('link=')[2]}"}
    assert box.http.get("/dashboard", headers=cookie).status_code == 303

    box.clock.advance(minutes=15)

    assert use(box, link).status_code == 401


def test_a_link_made_with_aws_credentials_has_a_key_to_revoke(box):
    target = Target()
    vars(target)["stack"] = Target(url=box.sandbox.url, key=KEY).stack
    box.http.cookies = use(box, sign_in_link(target)).cookies
    assert is_let_in(box)

    (key,) = (key for key in list_keys(box.sandbox.operator) if key.label == "dashboard link")
    revoke_key(box.sandbox.operator, key.id)

    assert not is_let_in(box)


def test_signing_in_leads_to_the_page_that_was_asked_for_and_never_to_another_site(box):
    def leads_to(wanted):
        return box.http.post(SIGN_IN, data={"key": KEY, "next": wanted}).headers["location"]

    assert AGENT_PAGE in box.http.get(AGENT_PAGE, follow_redirects=True).text
    assert leads_to(AGENT_PAGE) == AGENT_PAGE
    assert {leads_to(w) for w in ("//example.com", "/dashboard/\r\nX: y")} == {"/dashboard"}


def test_a_form_needs_its_sessions_token_and_its_own_site(box):
    signed_in(box)
    elsewhere = ({"origin": "https://example.com"}, {"sec-fetch-site": "same-site"})
    refused = [
        press(box.http, "pause", AGENT_PAGE, agent=AGENT, token="é"),
        *(press(box.http, "pause", AGENT_PAGE, each, agent=AGENT) for each in elsewhere),
        *(box.http.post(SIGN_IN, data={"key": KEY}, headers=each) for each in elsewhere),
    ]

    assert {each.status_code for each in refused} == {403}
    assert state_of(box, AGENT)["pause"] is None
    assert press(box.http, "pause", AGENT_PAGE, agent=AGENT).status_code == 200
    assert state_of(box, AGENT)["pause"]


def test_only_the_form_that_used_a_link_may_use_it_again_and_only_for_a_moment(box):
    link = new_link(box)
    own, other = (forms_in(httpx.get(link).text)[0] for _ in range(2))

    def sent(form):
        return httpx.post(box.sandbox.url + SIGN_IN, data=form).status_code

    assert [sent(own), sent(own), sent(other), use(box, link).status_code] == [303, 303, 401, 401]
    box.clock.advance(seconds=30)
    assert sent(own) == 401


def test_two_fleets_on_one_host_have_a_cookie_each_and_the_root_leads_to_the_dashboard(box):
    def cookie_name(host):
        reply = box.http.post(SIGN_IN, data={"key": KEY}, headers={"host": host})
        return reply.headers["set-cookie"].partition("=")[0]

    assert cookie_name("localhost:8780") != cookie_name("localhost:8781")
    assert box.http.get("/").headers["location"] == "/dashboard"


def test_with_no_script_an_ended_session_shows_the_answer_that_was_not_sent(box):
    reply = box.http.post("/dashboard", data={"do": "resolve-review", "answer": "Keep <it>"})

    assert (reply.status_code, "Keep &lt;it&gt;" in reply.text) == (401, True)
