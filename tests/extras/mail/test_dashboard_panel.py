from datetime import timedelta

from notion_fleet.extras.mail.reply_deadlines import keep
from notion_fleet.extras.mail.rules.deadlines import ReplyDeadline
from tests.support.dashboard import press, signed_in, text_of


def test_an_overdue_reply_takes_the_all_clear_away_until_it_is_dismissed(box):
    deadline = ReplyDeadline(
        agent_id="inbox manager",
        written_in="docs",
        mail_id="m1",
        thread_id=None,
        client_id="birch",
        client_name="Birch",
        received_at=box.clock.now(),
        due_at=box.clock.now() + timedelta(minutes=5),
        is_high_priority=False,
        is_flagged=True,
    )
    box.tick()
    keep(box.sandbox.operator.store(10), [deadline])
    signed_in(box)
    assert "The fleet is healthy" in box.http.get("/dashboard").text

    box.clock.advance(minutes=10)

    page = text_of(box.http.get("/dashboard"))
    assert ("1 reply is overdue" in page, "A reply to Birch was due" in page) == (True, True)
    assert "The fleet is healthy" in press(box.http, "dismiss-reply").text
