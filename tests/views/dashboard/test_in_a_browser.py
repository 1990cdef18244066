"""The sandbox's dashboard in Chromium."""

import pytest
from playwright.sync_api import expect

from notion_fleet.base.links import run_link
from notion_fleet_local.dashboard import LocalDashboard, sign_in_link
from notion_fleet_local.loopback import LoopbackServer
from notion_fleet_local.setup.keys import create_ping_key
from notion_fleet_local.target import Target
from tests.support import bodies
from tests.support.box import KEY
from tests.support.browser import PHONE, browser, checked_page, fits, press, violations
from tests.support.dashboard import signed_in, state_of

HTML = '<img src=x onerror="document.title=1"><script>document.title=1</script>'
ARABIC = "هل هذه الفاتورة مكررة؟ " * 30
CAUSE, BLOCKED = "GitHub Insyncerator", "Client Repo Auditor"

__all__ = ["browser"]

pytestmark = pytest.mark.slow


@pytest.fixture
def page(browser, box):
    """Its clock can be moved."""
    with checked_page(browser, base_url=box.sandbox.url) as page:
        page.clock.install()
        yield page


@pytest.fixture
def troubled(box):
    box.tick()
    box.digest(BLOCKED, status_value="partial")
    box.ok("start-agent-run", agent_name=CAUSE)
    box.clock.advance(seconds=95)
    box.digest(status_value="failed", needs_review=bodies.reviews(HTML, ARABIC, "x" * 1500))
    box.notion.unshare(box.sandbox.databases["tasks"])
    box.handoff(HTML, source_digest_url="javascript:document.title=1")


def visit(page, box):
    ((name, value),) = signed_in(box).cookies.items()
    page.context.add_cookies([{"name": name, "value": value, "url": box.sandbox.url}])
    page.goto("/dashboard")


def test_signing_in_by_key_and_by_link_and_out_again(box, page):
    page.goto("/dashboard")
    page.get_by_label("Operator's key").fill(box.key_for(CAUSE))
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("not an operator's")
    assert violations(page) == []

    page.get_by_label("Operator's key").fill(KEY)
    page.keyboard.press("Enter")
    expect(page.locator("#agents")).to_be_visible()
    assert page.evaluate("document.cookie") == ""

    page.get_by_role("button", name="Sign out").click()
    expect(page.locator("#sign-in")).to_be_visible()
    page.goto(sign_in_link(Target(url=box.sandbox.url, key=KEY)))
    page.get_by_role("button", name="Sign in").click()
    expect(page.locator("#agents")).to_be_visible()

    box.clock.advance(days=30)
    page.clock.fast_forward(21_000)
    expect(page.locator("#sign-in")).to_be_visible()


def test_each_action_reaches_the_fleet(box, troubled, page):
    visit(page, box)
    problems, reviews = page.locator("#problems li"), page.locator("#reviews li")
    expect(problems.locator(".who")).to_contain_text([CAUSE, BLOCKED])
    for panel in ("reviews", "handoffs"):
        assert HTML in page.locator(f"#{panel}").inner_text()
    assert page.locator("img, #live script, a[href^=javascript]").count() == 0

    reviews.first.get_by_role("textbox").fill("Keep it & file it")
    press(page, reviews.first, "Resolve", "gets your answer")
    expect(reviews).to_have_count(2)
    press(page, problems.first, "Acknowledge", "is acknowledged")
    press(page, problems.first, "Pause", f"{BLOCKED} is paused")
    box.notion.share(box.sandbox.databases["tasks"])
    press(page, page.locator("#deliveries"), "Retry", "Delivered.")

    expect(page.locator("#verdict")).to_contain_text("The fleet is healthy")
    assert state_of(box, CAUSE)["acknowledged"]
    assert (state_of(box, BLOCKED)["state"], len(box.rows("tasks"))) == ("suspended", 1)
    answers = box.ok("start-agent-run", agent_name=CAUSE)["answers"]
    assert [each["answer"] for each in answers] == ["Keep it & file it"]

    page.get_by_role("link", name=BLOCKED, exact=True).click()
    press(page, page, "Resume", "is resumed")
    assert state_of(box, BLOCKED)["state"] == "partial"


def test_it_updates_within_30_seconds_and_keeps_focus_scroll_and_typing(box, troubled, page):
    page.set_viewport_size(PHONE)
    visit(page, box)
    review = page.locator("#reviews li", has_text="xxx")
    review.locator("summary").click()
    answer = review.get_by_role("textbox")
    answer.fill("Half an ans")
    top = answer.bounding_box()["y"]
    assert page.evaluate("scrollY") > 0

    box.digest("Inbox Manager", status_value="failed")  # which adds to the page above it
    page.clock.fast_forward(29_000)

    expect(page.locator("#verdict")).to_contain_text("3 agents need you")
    expect(answer).to_be_focused()
    expect(answer).to_have_value("Half an ans")
    expect(review.locator("p.text")).to_be_visible()
    assert answer.bounding_box()["y"] == pytest.approx(top, abs=2)


def test_a_long_list_grows_in_place_and_stays_grown(box, page):
    box.digest(needs_review=bodies.reviews(*(f"Question {n}" for n in range(8))))
    visit(page, box)
    expect(page.locator("#reviews .more")).to_contain_text("3 more")

    page.get_by_role("link", name="Show more").click()
    expect(page.locator("#reviews li")).to_have_count(8)
    press(page, page.locator("#reviews li").last, "Resolve", "Resolved.")

    expect(page.locator("#reviews li")).to_have_count(7)


def test_a_stopped_service_takes_the_all_clear_away_until_it_is_back(box, page):
    box.tick()
    dashboard = LocalDashboard(Target(url=box.sandbox.url, key=KEY))

    def closing(request):
        """A stopped process would also drop the connections that are kept alive."""
        response = dashboard(request)
        return type(response)(200, response.body, {**response.headers, "Connection": "close"})

    with LoopbackServer(closing) as server:
        page.goto(server.url)
    healthy = page.get_by_text("The fleet is healthy")
    expect(healthy).to_be_visible()

    page.clock.fast_forward(29_000)
    expect(page.get_by_role("alert")).to_contain_text("The fleet cannot be reached")
    expect(healthy).to_be_hidden()
    page.clock.fast_forward(300_000)
    expect(page.locator("#age")).to_have_text("Updated 5 min ago")
    assert "Healthy" not in page.title()

    with LoopbackServer(closing, server.server_port):
        page.clock.fast_forward(31_000)
        expect(healthy).to_be_visible()


def test_a_service_that_hangs_takes_it_away_too(box, page):
    box.tick()
    visit(page, box)
    page.route("**/dashboard", lambda route: None)

    page.clock.fast_forward(46_000)

    expect(page.get_by_role("alert")).to_contain_text("out of date")
    expect(page.get_by_text("The fleet is healthy")).to_be_hidden()


def test_a_phone_shows_name_state_and_last_success_and_a_touch_reaches_a_run(box, troubled, page):
    page.set_viewport_size(PHONE)
    visit(page, box)
    row = page.locator("#agents tr", has=page.get_by_role("link", name=CAUSE, exact=True))
    expect(row.locator("th:visible, td:visible")).to_contain_text([CAUSE, "failed", "never"])
    for summary in page.locator("#reviews summary").all():
        summary.tap()
    arabic = page.locator("#reviews p.text", has_text=ARABIC[:10])
    assert (fits(page), arabic.evaluate("e => getComputedStyle(e).direction")) == (True, "rtl")

    row.get_by_role("link", name=CAUSE, exact=True).tap()
    expect(page.locator("#runs li")).to_contain_text("1 min 3")
    assert fits(page)
    page.locator("#runs li a").first.tap()

    expect(page.locator("h1")).to_contain_text("GitHub Sync ERROR")
    assert page.url.startswith(box.sandbox.notion_url)


def test_the_keyboard_alone_resolves_a_review_and_reaches_a_run(box, troubled, page):
    def tab_to(target):
        for _ in range(60):
            page.keyboard.press("Tab")
            if target.evaluate("e => e === document.activeElement"):
                return page.keyboard.press("Enter")
        raise AssertionError("Tab never reaches it")

    visit(page, box)
    tab_to(page.get_by_role("button", name="Resolve").first)
    expect(page.locator("#reviews li")).to_have_count(2)
    expect(page.locator("#reviews")).to_be_focused()

    tab_to(page.get_by_role("link", name=f"Runs of {CAUSE}"))
    page.wait_for_url("**#runs")
    tab_to(page.locator("#runs li a").first)

    expect(page.locator("h1")).to_contain_text("GitHub Sync ERROR")


def test_axe_finds_nothing_in_light_and_dark_on_desktop_and_phone(box, troubled, page):
    visit(page, box)
    backgrounds = set()
    press(page, page.locator("#reviews li").first, "Resolve", "Resolved.")
    for path in ("", f"/agent?name={CAUSE}", f"/edit?name={CAUSE}", "/reviews"):
        page.goto(f"/dashboard{path}")
        for scheme, size in (("light", {"width": 1280, "height": 800}), ("dark", PHONE)):
            page.emulate_media(color_scheme=scheme)
            page.set_viewport_size(size)
            backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
            assert (violations(page), fits(page)) == ([], True)

    assert len(backgrounds) == 2


def test_in_the_stand_in_a_person_ticks_done_approves_a_label_and_writes_a_digest(box, page):
    box.digest("Inbox Manager", needs_review=bodies.reviews("Keep it?"))
    box.tick()
    page.goto(box.sandbox.notion_url)
    page.get_by_role("link", name="Keep it?").click()
    page.get_by_text("Edit properties").click()
    page.get_by_label("Done").check()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("☑")).to_be_visible()

    proposed = {"Status": {"select": {"name": "Pending Review"}}}
    label = box.type_page("Receipts", database="label_registry", properties=proposed)
    page.goto(f"{box.sandbox.notion_url}/p/{label['id'].replace('-', '')}")
    page.get_by_text("Edit properties").click()
    page.get_by_label("Status").select_option("Active")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".option", has_text="Active")).to_be_visible()

    page.goto(f"{box.sandbox.notion_url}/p/{box.sandbox.databases['docs'].replace('-', '')}")
    page.get_by_text("New page").click()
    page.get_by_label("Title").fill("GitHub Sync ERROR — 2027-01-13")
    page.get_by_label("Content").fill("Sync Status: ⚠️ Partial\n## Flagged Items\n- Two failed")
    page.get_by_role("button", name="Create").click()
    expect(page.get_by_role("heading", name="Flagged Items")).to_be_visible()
    box.recover(ticks=1)

    assert state_of(box, CAUSE)["state"] == "partial"
    assert box.ok("list-review-items")["total"] == 0


def test_earlier_runs_keep_the_keyboards_place_and_an_open_output_stays_with_its_run(box, page):
    box.apply(append='[[agents]]\nname = "Backup"')
    address = f"/ping/{create_ping_key(box.sandbox.operator, 'Backup')[1]}"

    def fail(number):
        box.clock.advance(minutes=1)
        box.http.post(f"{address}/1", content=f"Dumping\nFault number {number}")

    for number in range(32):
        fail(number)
    visit(page, box)
    page.goto("/dashboard/agent?name=Backup")
    runs = page.locator("#runs li")
    runs.first.locator("summary").click()

    fail(32)
    page.clock.fast_forward(21_000)
    expect(runs.first).to_contain_text("Fault number 32")
    expect(page.locator("#runs details[open] pre")).to_have_text(["Dumping Fault number 31"])

    page.get_by_role("link", name="Show earlier runs").press("Enter")
    expect(runs.nth(30)).to_be_focused()

    oldest = runs.last.get_attribute("id").removeprefix("run-")
    page.goto("/dashboard/keys")
    page.goto(run_link(box.sandbox.url, "Backup", oldest))
    expect(page.locator("#runs details[open] pre")).to_have_text(["Dumping Fault number 0"])
    expect(runs.last).to_be_in_viewport()


def test_one_agent_in_200_is_found_by_typing(box, page):
    box.apply("".join(f'[[agents]]\nname = "Job {n}"\n' for n in range(200)))
    visit(page, box)

    page.get_by_role("searchbox").press_sequentially("job 137")

    expect(page.locator("#agents tbody th a")).to_have_text(["Job 137"])
    expect(page.get_by_role("searchbox")).to_be_focused()
