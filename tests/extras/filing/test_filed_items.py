HOME = "Personal Ops Manager"


def traced(box, key):
    return [(step["kind"], step["url"]) for step in box.ok("trace-item", item_key=key)["steps"]]


def test_each_mail_of_a_purchase_is_traced_to_its_page_once(box):
    receipt = {"merchant": "Acme", "amount": "$5", "date": "2027-01-12", "order_number": "A-1234"}
    for mail in ("<m-1>", "m-1", "m-2"):
        reply = box.ok("file-receipt", agent_name=HOME, message_id=mail, **receipt)

    assert traced(box, "m-1") == traced(box, "m-2") == [("filed", reply["page_url"])]


def test_a_booking_is_traced_by_its_mail_or_its_confirmation(box):
    stay = {"destination": "Rome", "starts_on": "2027-03-01", "ends_on": "2027-03-04"}
    reply = box.ok(
        "add-to-trip",
        agent_name=HOME,
        booking="Hotel",
        confirmation="XK42",
        message_id="m-1",
        **stay,
    )

    assert traced(box, "m-1") == traced(box, "XK42") == [("filed", reply["page_url"])]
