"""Setting up and pressing buttons in Chromium, against `serve`, which answers very fast."""

import re
import time
from itertools import count

import httpx
import pytest
from playwright.sync_api import expect

from notion_fleet_local.embedded.deployment import Embedded
from notion_fleet_local.embedded.folder import DataFolder
from notion_fleet_local.loopback import LoopbackServer
from notion_fleet_local.setup.apply import apply_fleet
from notion_fleet_local.setup.keys import create_key, create_ping_key
from tests.support import bodies
from tests.support.browser import DESKTOP, PHONE, browser, checked_page, fits, press, violations
from tests.support.receivers import Receiver
from tests.support.served import Served

__all__ = ["browser"]

pytestmark = pytest.mark.slow

NO_NOTION = {"NOTION_BASE_URL": "http://127.0.0.1:1"}  # nothing may call it


def printed_link(server):
    while "sign-in?link=" not in (line := server.process.stdout.readline()):
        assert line
    return line.strip()


@pytest.mark.parametrize(
    ("size", "scheme", "path"), [(DESKTOP, "light", ""), (PHONE, "dark", "/fleet")]
)
def test_from_an_empty_folder_to_a_received_alert_with_no_command(
    browser, tmp_path, size, scheme, path
):
    receiver = Receiver()
    options = ["--public-url", f"https://example.com{path}"] if path else []
    with (
        Served(tmp_path / "fleet", NO_NOTION, *options) as server,
        LoopbackServer(receiver) as hook,
        checked_page(browser, viewport=size, color_scheme=scheme) as page,
    ):

        def here(public):
            return public.replace("https://example.com", server.url)

        def looks_right():
            assert page.url.startswith(f"{server.url}{path}/dashboard")
            assert (violations(page), fits(page)) == ([], True)

        page.goto(here(printed_link(server)))
        page.get_by_role("button", name="Sign in").click()
        page.get_by_label("Name").fill("Nightly backup")
        page.get_by_label("Schedule").fill("0 3 * *")
        page.get_by_role("button", name="Add job").click()
        expect(page.get_by_label("Schedule")).to_be_focused()
        expect(page.locator(".field .error")).to_contain_text("Schedule is no cron line")
        page.get_by_label("Schedule").fill("0 3 * * *")
        expect(page.locator("#next-runs .time")).to_contain_text(["03:00"] * 3)
        looks_right()

        press(page, page, "Add job", "Nightly backup is added")
        line = page.locator("#secret pre", has_text="notion-fleet run").inner_text()
        address = re.fullmatch(r"0 3 \* \* \* notion-fleet run --ping (\S+) -- .*", line)[1]
        httpx.get(here(address)).raise_for_status()
        expect(page.locator("#runs li")).to_contain_text("ran")
        expect(page.locator("#secret")).to_contain_text(address)
        looks_right()

        page.get_by_role("link", name="Choose where alerts go").click()
        page.get_by_label("Service").select_option("Slack")
        page.get_by_label("Address").fill(f"{hook.url}/hook")
        press(page, page, "Add channel", "is added")
        press(page, page, "Send a test", "was sent")
        looks_right()
        assert ["This is a test" in text for text in receiver.texts] == [True]

        page.get_by_role("link", name="Keys").click()
        looks_right()
        assert address.rpartition("/")[2] not in page.content()
        page.goto(server.url + path)
        expect(page.locator("#verdict")).to_contain_text("The fleet is healthy")


class Fleet:
    """A served fleet in which each test has agents of its own."""

    def __init__(self, server, runtime):
        self.server, self.runtime, self._numbers = server, runtime, count()
        self.key = create_key(runtime, None)[1]

    def ask(self, worker, **body):
        return self.server.post(worker, self.key, body).raise_for_status().json()

    def begin(self):
        names = [f"Agent {next(self._numbers)}" for _ in range(3)]
        apply_fleet(self.runtime, "".join(f'[[agents]]\nname = "{name}"\n' for name in names))
        for item in self.ask("list-review-items")["items"]:
            self.ask("resolve-review-item", id=item["id"])
        self.names = names

    def raise_items(self, *questions):
        report = {"status_value": "ok", "needs_review": bodies.reviews(*questions)}
        self.ask("write-agent-digest", agent_name=self.names[0], **report)

    def fail(self, name):
        self.server.http.post(f"/ping/{create_ping_key(self.runtime, name)[1]}/fail")

    @property
    def open_items(self):
        return {i["description"]: i["id"] for i in self.ask("list-review-items")["items"]}

    @property
    def paused(self):
        return [a["agent_name"] for a in self.ask("get-fleet-status")["agents"] if a["pause"]]

    def answers(self):
        given = self.ask("start-agent-run", agent_name=self.names[0])["answers"]
        return [(each["description"], each["answer"]) for each in given]


@pytest.fixture(scope="module")
def _served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served") / "fleet"
    with Served(folder, NO_NOTION) as server:
        yield Fleet(server, Embedded(DataFolder(folder)).runtime)


@pytest.fixture
def fleet(_served):
    _served.begin()
    return _served


@pytest.fixture
def page(browser, fleet):
    with checked_page(browser, base_url=fleet.server.url, viewport=DESKTOP) as page:
        page.request.post("/dashboard/sign-in", form={"key": fleet.key}, max_redirects=0)
        yield page


def click_twice(page, button, apart_ms):
    """The second click comes no sooner than the reply to the first, as it does on a fast day."""
    box = button.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    began = time.monotonic()
    page.mouse.click(x, y)
    page.wait_for_function("() => document.querySelector('.notice')", polling=10)
    page.wait_for_timeout(max(0, apart_ms - (time.monotonic() - began) * 1000))
    page.mouse.click(x, y)
    page.wait_for_function("() => !document.querySelector('[aria-disabled]')")


@pytest.mark.parametrize("apart_ms", [200, 400])
def test_a_double_click_resolves_one_item_and_pauses_one_agent_for_good(fleet, page, apart_ms):
    fleet.raise_items("First?", "Second?", "Third?")
    page.goto("/dashboard/reviews")
    click_twice(page, page.get_by_role("button", name="Resolve").first, apart_ms)
    assert list(fleet.open_items) == ["Second?", "Third?"]

    for name in fleet.names:
        fleet.fail(name)
    page.goto("/dashboard")
    click_twice(page, page.get_by_role("button", name="Pause").first, apart_ms)
    assert fleet.paused == fleet.names[:1]

    page.goto(f"/dashboard/agent?name={fleet.names[0]}")
    click_twice(page, page.get_by_role("button", name="Resume"), apart_ms)
    assert fleet.paused == []


def test_a_double_click_on_retire_only_asks(fleet, page):
    page.set_viewport_size(PHONE)
    page.goto(f"/dashboard/edit?name={fleet.names[0]}")

    page.get_by_text("Retire", exact=True).dblclick(delay=100)

    press(page, page, "Yes, retire", "is retired")
    expect(page.locator("#agents tbody th a")).to_have_text(fleet.names[1:])
    assert page.url.endswith("/dashboard")


def test_a_double_tap_on_a_links_sign_in_signs_in(browser, fleet):
    link = fleet.ask("dashboard/link")["path"]
    with checked_page(browser, base_url=fleet.server.url, viewport=PHONE) as page:
        page.goto(link)
        # The first tap reaches the server, and the second makes the browser drop its reply.
        sent = page.evaluate("Object.fromEntries(new FormData(document.forms[0]))")
        assert httpx.post(f"{fleet.server.url}/dashboard/sign-in", data=sent).status_code == 303

        page.get_by_role("button", name="Sign in").tap()

        expect(page.locator("#agents")).to_be_visible()


def test_a_press_during_another_is_done_too(fleet, page):
    fleet.raise_items("First?", "Second?")
    page.goto("/dashboard/reviews")
    held = []
    page.route("**/reviews", lambda route: route.continue_() if held else held.append(route))

    page.get_by_role("button", name="Resolve").first.click()
    page.get_by_role("textbox").last.fill("Yes")
    page.get_by_role("button", name="Resolve").last.click()
    held[0].continue_()

    expect(page.locator(".notice")).to_have_count(2)
    assert (fleet.open_items, fleet.answers()) == ({}, [("Second?", "Yes")])


def test_an_old_tab_overwrites_no_newer_pause_or_acknowledgement(fleet, page):
    first, second, _ = fleet.names
    fleet.fail(first)
    fleet.fail(second)
    page.goto("/dashboard")
    fleet.ask("pause-agent", agent_name=first, until="2099-05-04")
    press(page, page.locator("#problems li").first, "Pause", "is paused until Mon 4 May")
    until = fleet.ask("acknowledge-problem", agent_name=second, hours=168)["acknowledged_until"]

    press(page, page.locator("#problems li", has_text=second), "Acknowledge", "acknowledged until")

    states = fleet.ask("get-fleet-status")["agents"]
    assert states[0]["pause"]["until"].startswith("2099-05-04")
    assert states[1]["acknowledged_until"] == until


def test_an_answer_stays_with_its_question_through_back_a_reload_and_a_new_session(fleet, page):
    fleet.raise_items("First?", "Second?", "Third?")
    page.goto("/dashboard")
    answers = page.locator("#reviews textarea")
    page.get_by_label("Answer to: Second?").fill("For the second")
    page.get_by_label("Answer to: Third?").fill("For the third")
    page.goto("/healthz")
    fleet.ask("resolve-review-item", id=fleet.open_items["First?"])

    page.go_back()
    expect(answers).to_have_count(2)
    expect(page.get_by_label("Answer to: Second?")).to_have_value("For the second")

    fleet.ask("resolve-review-item", id=fleet.open_items["Third?"])
    page.reload()
    expect(page.locator("#unsent")).to_contain_text("For the third")

    page.context.clear_cookies()
    page.get_by_role("button", name="Resolve").click()
    page.get_by_label("Operator's key").fill(fleet.key)
    page.keyboard.press("Enter")
    press(page, page, "Resolve", "gets your answer")
    assert fleet.answers() == [("Second?", "For the second")]
    page.get_by_role("button", name="Discard").click()
    expect(page.locator("#unsent")).to_be_empty()


def test_undo_takes_a_resolve_back_and_the_list_says_who_has_the_answer(fleet, page):
    fleet.raise_items("Archive it?")
    page.goto("/dashboard/reviews")
    page.get_by_role("textbox").fill("Yes")
    press(page, page, "Resolve", "gets your answer")

    press(page, page, "Undo", "Reopened.")
    assert (list(fleet.open_items), fleet.answers()) == (["Archive it?"], [])

    page.get_by_role("textbox").fill("No")
    press(page, page, "Resolve", "gets your answer")
    newest = page.locator("#resolved li").first
    expect(newest).to_contain_text(re.compile("No.*waits for its next run", re.DOTALL))
    assert fleet.answers() == [("Archive it?", "No")]
    page.reload()
    expect(newest).to_contain_text("the agent has the answer")
    press(page, newest, "Reopen", "has already been given the answer")
