from datetime import timedelta

import pytest

from notion_fleet_sandbox.standin.faults import Fault
from tests.support import bodies
from tests.support.pages import is_append, is_block_read, is_create, paragraph

RUN = {"run_time_chicago": "2027-01-13T08:00:00"}
LAG = timedelta(seconds=119)
THROTTLED = {"__type": "ThrottlingException"}


def items(count):
    return [f"Item {n}" for n in range(count)]


def flags_on(box, page_id):
    lines = box.lines(page_id)
    flags = lines[lines.index("Flagged Items") + 1 : lines.index("Actions Taken")]
    return [each.removesuffix(" — Task") for each in flags]


def summaries(box):
    pages = (box.lines(row["id"]) for row in box.rows())
    return sorted(lines[lines.index("Routing / Linking Summary") + 1] for lines in pages)


def add_by_hand(box, page_id, text):
    body = {"children": [paragraph(text)]}
    box.notion.request("PATCH", f"blocks/{page_id}/children", body, by_person=True)


@pytest.mark.parametrize(
    ("later", "pages"),
    [("2027-01-13 08:06", 1), ("2027-01-14 08:04", 1), ("2027-01-14 08:06", 2)],
)
def test_the_same_digest_is_the_same_page_for_a_day(box, later, pages):
    first = box.digest(**RUN)
    box.at(later)

    again = box.digest(**RUN)

    assert (again.status, len(box.rows())) == (200, pages)
    assert len({first["page_id"], again["page_id"]}) == pages


def test_the_same_digest_many_times_at_once_is_one_page(box):
    replies = box.at_once([lambda: box.digest(**RUN)] * 12)

    (row,) = box.rows()
    assert {(each.status, each["page_url"]) for each in replies} == {(200, row["url"])}


@pytest.mark.parametrize(
    "fault", [Fault.SAVED_THEN_503, Fault.SAVED_THEN_503_WITH_ID, Fault.SAVED_THEN_DROPPED]
)
def test_a_page_that_was_saved_but_not_answered_is_found_at_once(box, fault):
    box.notion.inject(fault, when=is_create)

    reply = box.digest()

    assert (reply.status, [reply["page_url"]]) == (200, [row["url"] for row in box.rows()])


def test_the_id_in_a_503_finds_the_page_although_queries_lag(box):
    box.notion.query_lag = LAG
    box.notion.inject(Fault.SAVED_THEN_503_WITH_ID, when=is_create)

    assert (box.digest().status, len(box.rows())) == (200, 1)


def test_a_page_that_queries_do_not_show_yet_is_not_written_again(box, waiting):
    box.notion.query_lag = LAG
    box.notion.inject(Fault.SAVED_THEN_503, when=is_create)
    assert box.digest(**RUN).status == 202

    box.clock.advance(seconds=100)
    assert box.digest(**RUN).status == 202
    box.recover(ticks=1)

    assert (len(box.rows()), waiting()) == (1, [])


@pytest.mark.parametrize(
    ("fault", "seconds"), [(Fault.UNAVAILABLE, 120), (Fault.DROPPED, 180), (Fault.HTML_502, 180)]
)
def test_a_write_is_repeated_after_the_lag_and_a_minute_more_if_notion_never_answered(
    box, fault, seconds
):
    box.notion.inject(fault, when=is_create)
    box.digest()

    box.clock.advance(seconds=seconds - 10)
    box.tick()
    assert box.rows() == []
    box.clock.advance(seconds=11)
    box.tick()
    assert len(box.rows()) == 1


@pytest.fixture
def unordered(monkeypatch):
    """Two pages of one title are then under way at once, as tasks and snapshots can be."""
    monkeypatch.setattr("notion_fleet.outbox.delivery.ahead_of", lambda *_: None)
    monkeypatch.setattr("notion_fleet.outbox.deliver_waiting.ahead_of", lambda *_: None)


@pytest.mark.parametrize("edited", [False, True])
def test_another_run_of_the_same_title_is_not_mistaken_for_ours(box, unordered, edited):
    box.notion.query_lag = LAG
    box.notion.inject(Fault.UNAVAILABLE, when=is_create)
    box.digest(**RUN, summary="Lost")
    box.notion.inject(Fault.SAVED_THEN_503, when=is_create)
    box.digest(**RUN, summary="Saved")
    if edited:
        add_by_hand(box, box.rows()[0]["id"], "Seen.")

    box.recover()

    assert summaries(box) == ["Lost", "Saved"]


def test_two_long_runs_that_begin_alike_leave_no_half_written_page(box, unordered):
    flags = bodies.flagged(*items(130))
    box.notion.query_lag = LAG
    box.notion.inject(Fault.SAVED_THEN_503, times=2, when=is_create)
    box.digest(**RUN, flagged_items=flags, summary="First")
    box.clock.advance(seconds=125)
    box.digest(**RUN, flagged_items=flags, summary="Second")

    box.tick()
    box.recover(ticks=1)

    assert summaries(box) == ["First", "Second"]


def test_our_page_is_recognised_after_a_person_rewrote_part_of_it(box):
    box.notion.query_lag = LAG
    box.notion.inject(Fault.SAVED_THEN_503, when=is_create)
    box.digest()
    box.edit_block(box.rows()[0]["id"], 10, "Put better.")

    box.recover()

    assert summaries(box) == ["Put better."]


def test_our_page_is_not_taken_for_a_typed_one_while_notion_will_not_show_it(box):
    box.notion.query_lag = LAG
    box.notion.inject(Fault.SAVED_THEN_503, when=is_create)
    box.digest()
    box.clock.advance(minutes=4)

    box.notion.inject(Fault.REFUSED, when=is_block_read)
    box.check()
    box.recover()

    assert len(box.rows()) == 1
    assert not box.check()["degraded"]


@pytest.mark.dynamodb
def test_a_page_whose_receipt_could_not_be_recorded_is_not_written_again(box, waiting):
    box.fail_aws(THROTTLED, times=6, when=lambda _: bool(box.rows()))
    assert box.digest().status == 200
    assert len(waiting()) == 1

    box.recover(ticks=1)

    assert (len(box.rows()), waiting()) == (1, [])


@pytest.mark.parametrize(
    "fault",
    [Fault.RATE_LIMITED_LONG, Fault.UNAVAILABLE, Fault.SAVED_THEN_503, Fault.SAVED_THEN_DROPPED],
)
@pytest.mark.parametrize("flags", [items(250), ["The same"] * 250], ids=["distinct", "alike"])
def test_a_long_page_resumes_with_no_block_missing_or_doubled(box, fault, flags):
    box.notion.inject(fault, when=is_append)
    box.digest(flagged_items=bodies.flagged(*flags))

    box.recover(ticks=1)

    (row,) = box.rows()
    assert flags_on(box, row["id"]) == flags


def test_a_block_that_a_person_added_is_not_taken_for_the_rest_of_the_page(box):
    box.notion.inject(Fault.UNAVAILABLE, when=is_append)
    box.digest(flagged_items=bodies.flagged(*items(130)))
    (row,) = box.rows()
    add_by_hand(box, row["id"], "None.")

    box.recover(ticks=1)

    assert flags_on(box, row["id"]) == [*items(95), "None.", *items(130)[95:]]


def test_blocks_that_notion_is_still_saving_are_not_sent_again(box):
    def saves_five(call):
        if is_append(call):
            box.notion.request("PATCH", call.path, {"children": call.body["children"][:5]})
            unsaved.append((call.path, {"children": call.body["children"][5:]}))
        return is_append(call)

    unsaved = []
    box.notion.inject(Fault.DROPPED, when=saves_five)
    box.digest(flagged_items=bodies.flagged(*items(130)))
    box.notion.request("PATCH", *unsaved[0])

    box.recover(ticks=1)

    lines = box.lines(box.rows()[0]["id"])
    assert (lines.count("Item 129 — Task"), len(lines)) == (1, 143)


def test_a_reason_that_was_added_but_not_answered_is_on_the_task_once(box):
    task = box.handoff("First")["task_id"]
    box.notion.inject(Fault.SAVED_THEN_DROPPED, when=is_append)
    box.handoff("Second")

    box.recover(ticks=1)

    assert ["Second" in line for line in box.lines(task)] == [False, False, True]
