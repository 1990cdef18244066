"""One page a purchase, and one dossier a trip."""

from functools import partial

import pytest

from notion_fleet_sandbox.standin.faults import Fault
from tests.support.pages import title_of

AGENT = "Personal Ops Manager"


def receipt(box, message_id, **more):
    body = {"merchant": "Corner Books", "amount": "$19.90", "date": "2027-01-12"} | more
    return box.ok("file-receipt", agent_name=AGENT, message_id=message_id, **body)


def book(box, text, first, last, destination="Lisbon", **more):
    days = {"starts_on": f"2027-03-{first:02}", "ends_on": f"2027-03-{last:02}"}
    body = {"agent_name": AGENT, "destination": destination, "booking": text} | days | more
    reply = box.post("add-to-trip", body)
    assert reply.status in (200, 202), reply
    return reply


def pages(box):
    return [box.lines(row["id"]) for row in box.rows("home_docs")]


def test_an_orders_mails_make_one_page_and_its_refund_another(box):
    order = receipt(box, "order", order_number="#A-1")
    shipped = receipt(box, "ship", order_number="a1", merchant="CornerBooks.com", amount="9.90")
    again = receipt(box, "ship", amount=9.9)
    refund = receipt(box, "refund", order_number="A-1", amount="($19.90)")

    assert [r["is_repeat"] for r in (order, shipped, again, refund)] == [False, True, True, False]
    assert order["page_url"] == shipped["page_url"] == again["page_url"] != refund["page_url"]
    assert "another amount" in shipped["warnings"][0]
    assert (order["amount"], refund["amount"], box.rows("docs")) == ("19.90", "-19.90", [])
    assert sorted(map(title_of, box.rows("home_docs"))) == [
        "🧾 Receipt: Corner Books, 19.90 $, 2027-01-12",
        "🧾 Refund: Corner Books, -19.90 $, 2027-01-12",
    ]


def test_equal_purchases_stay_apart(box):
    for message_id, number in (("a", "N/A"), ("b", "N/A"), ("c", "1"), ("c", "2"), ("c", "1")):
        receipt(box, message_id, order_number=number, date="January 12, 2027")

    assert len(pages(box)) == 4


def test_bookings_that_overlap_or_touch_share_a_dossier(box):
    first = book(box, "Hotel", 4, 8, "Lisbon, Portugal")

    assert book(box, "Flight", 9, 9, "LISBON, PT")["page_url"] == first["page_url"]
    assert book(box, "Tour", 5, 5, "Lisbon, Ohio")["page_url"] != first["page_url"]
    assert book(box, "Car", 11, 12)["page_url"] != first["page_url"]
    assert book(box, "Train", 10, 10)["page_url"] == first["page_url"]
    assert book(box, "Dinner", 13, 13)["page_url"] == first["page_url"]
    assert "Earlier bookings of this trip" in str(pages(box))


def test_a_confirmation_is_added_once_and_its_change_is_shown(box):
    versions = [(4, 8), (4, 8), (20, 22), (20, 22), (4, 8), (4, 8)]

    replies = [book(box, "Hotel", *days, confirmation="QX7") for days in versions]

    assert [each["is_repeat"] for each in replies] == [False, True] * 3
    assert [each["is_change"] for each in replies] == [False, False, True, False, True, False]
    assert "an old mail" in replies[4]["warnings"][0]
    assert pages(box) == [
        [
            "2027-03-04 to 2027-03-08 [QX7]: Hotel",
            "Changed (was 2027-03-04 to 2027-03-08): 2027-03-20 to 2027-03-22 [QX7]: Hotel",
            "Changed back, unless an old mail was sent again (version 3, was 2027-03-20 to "
            "2027-03-22): 2027-03-04 to 2027-03-08 [QX7]: Hotel",
        ]
    ]


def test_bookings_at_once_make_one_dossier(box):
    box.at_once([partial(book, box, f"Tour {n % 3}", 4, 5) for n in range(6)])
    box.recover()

    assert list(map(len, pages(box))) == [3]


def test_once_delivered_no_word_is_in_the_table_or_the_logs(box):
    receipt(box, "a", order_number="ZEBRA1")
    book(box, "Hotel Aurora", 4, 8)
    book(box, "Aurora spa", 5, 5, confirmation="ZEBRA2")
    box.tick()

    kept = (str(list(box.sandbox.operator.store(10).table.snapshot())) + box.logs).lower()
    assert "trips#" in kept
    assert [word for word in ("corner", "zebra", "aurora", "lisbon") if word in kept] == []


def test_words_in_place_of_an_order_number_join_no_purchases(box):
    for sent in ("not provided", "N/A (in store)", "Unavailable", "000", "QXZPAB", "qxzpab"):
        for mail in "ab":
            receipt(box, sent + mail, order_number=sent)

    assert len(pages(box)) == 9


@pytest.mark.parametrize("second_day", ["2027-01-12", "2027-01-15"])
def test_two_equal_refunds_of_one_order_are_both_filed_and_each_only_once(box, second_day):
    refund = partial(receipt, box, order_number="A-1", amount="-19.90")
    first, second = refund("r1"), refund("r2", date=second_day)
    again = [refund("r1"), refund("<r2>", date=second_day), refund("r1", order_number=None)]

    assert [r["is_repeat"] for r in (first, second, *again)] == [False, False, True, True, True]
    urls = [each["page_url"] for each in (first, second, first)]
    assert ([each["page_url"] for each in again], len(pages(box))) == (urls, 2)
    assert first["warnings"] == again[0]["warnings"] == []
    assert first["page_url"] in second["warnings"][0]
    assert again[1]["warnings"] == second["warnings"]  # the first reply may have been lost
    assert str(pages(box)).count("This may repeat") == 1


def test_another_amount_or_a_later_charge_of_an_order_is_a_line_on_its_page(box):
    mails = [
        ("order", "19.90", "01-12"),
        ("shipped", "19.90", "01-14"),
        ("tip", "23.90", "01-14"),
        ("renewal", "19.90", "02-12"),
    ]
    for mail, amount, day in mails * 2:
        reply = receipt(box, mail, order_number="A-1", amount=amount, date=f"2027-{day}")
        assert bool(reply["warnings"]) == (mail in ("tip", "renewal"))

    (page,) = pages(box)
    assert page[5:] == [
        "Also given as 23.90 on 2027-01-14, in message tip",
        "Also given as 19.90 on 2027-02-12, in message renewal",
    ]


def test_one_mail_with_equal_charges_on_two_days_keeps_both(box):
    for day in ("2027-01-11", "2027-01-12") * 2:
        receipt(box, "tolls", date=day)

    (page,) = pages(box)
    assert page[3:] == ["Date: 2027-01-11", "Also given as 19.90 $ on 2027-01-12, in message tolls"]


def test_a_mail_that_is_read_again_with_its_merchant_named_otherwise(box):
    receipt(box, "a", order_number="A-1")
    receipt(box, "b")

    assert receipt(box, "a", order_number="A-1", merchant="The Corner Bookshop")["is_repeat"]
    unsure = receipt(box, "b", merchant="The Corner Bookshop")
    assert (unsure["is_repeat"], "may repeat" in unsure["warnings"][0]) == (False, True)


def mailed(box, text, hour, days=(4, 8)):
    return book(box, text, *days, confirmation="QX7", received_at=f"2027-01-12T{hour:02}:00")


def versions(box):
    (page,) = pages(box)
    return [(line.split(" (")[0].split("-")[0], line.rpartition(": ")[2]) for line in page]


def test_its_mails_time_tells_a_change_back_from_a_late_resend(box):
    mails = [("A", 1), ("B", 2), ("A", 1), ("A", 3), ("B", 2), ("A", 1), ("A", 3)]

    replies = [mailed(box, *each) for each in mails]

    assert [each["is_repeat"] for each in replies] == [False, False, True, False, True, True, True]
    assert ("newer" in replies[2]["warnings"][0], replies[3]["warnings"]) == (True, [])
    assert versions(box) == [("2027", "A"), ("Changed", "B"), ("Changed back", "A")]


def test_mail_that_is_read_newest_first_leaves_the_newest_version_current(box):
    replies = [mailed(box, *each) for each in [("A", 1), ("A", 3), ("B", 2), ("B", 2), ("A", 3)]]

    assert [each["is_repeat"] for each in replies] == [False, True, False, True, True]
    assert not any(each["is_change"] for each in replies)
    assert versions(box) == [("2027", "A"), ("Earlier version", "B")]


@pytest.mark.parametrize("received_at", ["2027-01-12", "2027-03-04T10:00", "some time ago"])
def test_a_time_that_cannot_order_mails_loses_no_change(box, received_at):
    for text in "ABA":
        reply = book(box, text, 4, 8, confirmation="QX7", received_at=received_at)

    assert (reply["is_change"], "received_at" in reply["warnings"][0]) == (True, True)


def test_the_legs_of_one_mail_do_not_change_each_other(box):
    for hour in (1, 1, 2):
        mailed(box, "Out", hour, (4, 4))
        mailed(box, "Home", hour, (8, 8))

    assert versions(box) == [("2027", "Out"), ("2027", "Home")]


def test_a_change_back_whose_write_failed_is_not_taken_for_an_earlier_line(box):
    for text in "ABAB":
        book(box, text, 4, 8, confirmation="QX7")
    box.notion.inject(Fault.UNAVAILABLE, when=lambda call: call.method == "PATCH")

    assert book(box, "A", 4, 8, confirmation="QX7")["queued"]
    box.recover()

    assert [text for _, text in versions(box)] == list("ABABA")


def test_a_second_dossier_for_the_same_city_and_days_is_told_of(box):
    book(box, "Hotel", 4, 8, "Austin, TX")

    assert "another region" in book(box, "Car", 4, 8, "Austin, USA")["warnings"][0]
