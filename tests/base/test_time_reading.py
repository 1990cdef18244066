from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from notion_fleet.base.time_reading import TimeReading, read_time

CHICAGO = ZoneInfo("America/Chicago")


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


@pytest.mark.parametrize(
    "text",
    [
        "2027-01-13T08:00",
        "2027-01-13t14:00:00z",
        "2027-01-13T08:00:00 AM",
        "2027-01-13 15:00 (+01:00)",
        "2027-W02-3T08",
        "2027-01-13 15:00:00+01",
        "2027-01-13 8:00 (America/Chicago)",
        "2027-01-13 15:00:00 +0100 CET",
        "2027-01-13T19:30:00+05:30[Asia/Kolkata]",
        "2027-01-13T14:00:00.0000000 [UTC]",
        "2027-01-13T14:00:00Z [Europe/Berlin]",
        "2027-01-13T15:00:00 [W. Europe Standard Time]",
        "2027-01-13 15:00 europe/berlin",
        "2027-01-13 15:00 Etc/GMT-1",
        "2027-01-13 15:00 UTC+1",
        "2027-01-13 19:30 (GMT+5:30)",
        "2027-01-13 09:00 UTC\u221205:00",
        "**2027-01-13 08:00** CT (14:00 UTC)",
        "2027-01-13T15:00 (Europe/Berlin) → 2027-01-13T16:00 (Europe/Berlin)",
        "20270113T140000Z",
        "DTSTART:20270113T140000Z",
        "DTSTART;TZID=Europe/Berlin:20270113T150000",
        'TZID="Pacific Standard Time":20270113T060000',
        "Wed, 13 Jan 2027 15:00:00 +0100",
        "Date: Wed, 13 Jan 2027 14:00:00 -0000",
        "Wed, 13 Jan 2027 06:00:00 -0800 (PST)",
        "13 Jan 2027 09:00 EST",
        "13-Jan-2027 15:00:00 +0100",
        "Wed Jan 13 2027 15:00:00 GMT+0100",
        "Wed Jan 13 2027 15:00:00 GMT+0100 (Mitteleuropäische Normalzeit)",
        "Wed Jan 13 2027 06:00:00 GMT-0800 (Pacific Standard Time)",
        "Wed Jan 13 15:00:00 CET 2027",
        "Wed Jan 13 15:00:00 2027 +0100",
        "Wed Jan 13 14:00:00 +0000 2027",
        "1/13/2027, 8:00:00\u202fAM",
        "\u200e1/\u200e13/\u200e2027 \u200e8:00 AM",
        "13/01/2027 14:00 GMT",
        "13.1.2027, 15:00:00 CET",
        "2027/01/13 23:00 JST",
        "Wednesday, January 13th, 2027 at 9 a.m. Eastern Time",
        "6am PT on the 13th of January 2027",
        "Jan. 13, 2027 — 8.00 am Chicago time",
        "January 13, 2027 2:00 PM UTC.",
        "Thu 14 Jan 2027 1:00 am AEDT",
        "1799848800",
        "1799848800000",
    ],
)
def test_every_spelling_of_one_instant_reads_as_it_with_no_warning(text):
    assert read_time(text, CHICAGO) == TimeReading(utc("2027-01-13 14:00"))


@pytest.mark.parametrize(
    ("text", "zone", "instant"),
    [
        ("Jan 13, 2027 12:05 AM", "UTC", "2027-01-13 00:05"),
        ("Jan 13, 2027 12:05 PM", "UTC", "2027-01-13 12:05"),
        ("Jan 13, 2027 at noon", "UTC", "2027-01-13 12:00"),
        ("01.02.2027", "UTC", "2027-02-01 00:00"),
        ("Mon 01/02/2027", "UTC", "2027-02-01 00:00"),
        ("3/3/2027", "UTC", "2027-03-03 00:00"),
        ("2027-01-13 [Asia/Tokyo]", "America/Chicago", "2027-01-13 06:00"),
        ("DTSTART;VALUE=DATE:20270113", "America/Chicago", "2027-01-13 06:00"),
        ("2027-07-13 08:00 CT", "Europe/Berlin", "2027-07-13 13:00"),
        ("2027-07-13 08:00 [Pacific Standard Time]", "UTC", "2027-07-13 15:00"),
        ("2027-07-13 08:00 [GMT Standard Time]", "UTC", "2027-07-13 07:00"),
        ("2027-01-13 08:00 CST", "Asia/Shanghai", "2027-01-13 00:00"),
        ("2027-01-13 08:00 IST", "Asia/Kolkata", "2027-01-13 02:30"),
        ("2027-11-07 01:30 CDT", "UTC", "2027-11-07 06:30"),
        ("2027-11-07 01:30 CST", "UTC", "2027-11-07 07:30"),
        ("2027-01-13 05:00-06:00", "America/Chicago", "2027-01-13 11:00"),
    ],
)
def test_what_the_text_and_the_fleets_zone_settle_needs_no_warning(text, zone, instant):
    assert read_time(text, ZoneInfo(zone)) == TimeReading(utc(instant))


@pytest.mark.parametrize(
    ("text", "instant", "problem", "is_guess"),
    [
        ("2027-01-13 08:00 IST", "2027-01-13 14:00", '"IST"', True),
        ("2027-01-13 08:00 (Europe/Berln)", "2027-01-13 14:00", '"Europe/Berln"', True),
        ("Jan 13, 2027 8:00 in the evening", "2027-01-13 14:00", "evening", True),
        ("Jan 13, 2027 8:00 (UTC) in the evening", "2027-01-13 08:00", "evening", True),
        ("2027-01-13 08:00 UTC + 1", "2027-01-13 08:00", "UTC + 1", True),
        ("Jan 13-14 2027 8:00", "2027-01-13 14:00", '"14"', True),
        ("2027-01-13 08:00 CT (PM)", "2027-01-13 14:00", "PM", True),
        ("2027-01-13 09:00-10", "2027-01-13 19:00", "range of hours", True),
        ("2027-01-13 15:00 CET, as scheduled", "2027-01-13 14:00", "scheduled", True),
        ("Thu, 13 Jan 2027 08:00", "2027-01-13 14:00", "is a Wednesday", True),
        ("2027-07-13 08:00 CST", "2027-07-13 13:00", "read as CDT", True),
        ("2027-01-13 09:00-10:00", "2027-01-13 19:00", "range of hours", True),
        ("2027-11-07T01:30", "2027-11-07 06:30", "clock change", False),
        ("2027-03-14T02:30", "2027-03-14 08:30", "clock change", False),
    ],
)
def test_a_reading_that_may_be_wrong_says_why(text, instant, problem, is_guess):
    reading = read_time(text, CHICAGO)

    assert (reading.instant, reading.is_guess) == (utc(instant), is_guess)
    assert problem in reading.problem


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("01/02/2027 08:00", "could be 2027-01-02 or 2027-02-01"),
        ("Jan 13 8:00", "no four-digit year"),
        ("13 Jan 27 08:00 GMT", "no four-digit year"),
        ("January 2027", "no day"),
        ("yesterday at 5pm", "no day"),
        ("3 minutes", "no day"),
        ("", "no day"),
        ("2027011308", "no day"),
        ("2027-02-30", "does not exist"),
        ("2027-01-13 25:00", "does not exist"),
        ("Jan 13, 2027 15:00 AM", "does not exist"),
        ("0001-01-01T00:00:00", "year 1"),
        ("2027-01-13 08.30", "not part of one time"),
        ("2027-01-13+01:00", "not part of one time"),
        ("Jan 13, 2027 2:00 - 3:00pm", "not part of one time"),
        ("Jan 13, 2027 2-3pm", "not part of one time"),
        ("Jan 13, 2027 8:" + "1" * 30, "not part of one time"),
        ("2027-01-13 " + "8" * 100_000, "too long"),
    ],
    ids=lambda value: value[:30],
)
def test_what_is_no_single_time_is_refused_with_the_cause(text, problem):
    reading = read_time(text, CHICAGO)

    assert reading.instant is None
    assert problem in reading.problem


@given(
    st.datetimes(datetime(2002, 1, 1), datetime(2099, 1, 1)),  # noqa: DTZ001
    st.sampled_from(["Asia/Kathmandu", "Europe/Berlin", "America/St_Johns", "Pacific/Kiritimati"]),
)
def test_what_programs_print_reads_back_as_the_instant_printed(wall, zone):
    instant = wall.replace(microsecond=0, tzinfo=UTC)
    local = instant.astimezone(ZoneInfo(zone))
    for text in (
        str(local),
        format_datetime(local),
        f"{local:%a %b %d %Y %H:%M:%S GMT%z} (Some Time)",
        f"{local:%B %d, %Y at %I:%M:%S %p %z}",
        f"{instant:%Y%m%dT%H%M%SZ}",
    ):
        assert read_time(text, CHICAGO) == TimeReading(instant), text


PIECES = ["2027-01-13", "9999-12-31", "Jan", "13", "2027", "8:", "08:00", "9" * 30, "T", "Z", "pm"]
PIECES += [" ", "-", "+", "/", ".", ":", "(", ")", "GMT", "CST", "Europe", "../", "\0", "٣", "²"]
PIECES += ["\ud800", "TZID=", "Time", "Mon", "\u017fep", "fr\u0131", "__init__", "tzdata.zi"]


@given(st.sampled_from(["", "2027-01-13 08:00 "]), st.lists(st.sampled_from(PIECES) | st.text()))
def test_any_text_gives_a_usable_instant_or_a_reason(start, pieces):
    reading = read_time(start + "".join(pieces), CHICAGO)

    assert reading.instant + timedelta(days=400) if reading.instant else reading.problem
