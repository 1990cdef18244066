from datetime import timedelta

import pytest


def where(name, kind, **condition):
    return {"property": name, kind: condition}


def created(**condition):
    return {"timestamp": "created_time", "created_time": condition}


SEEN = where("Seen", "checkbox", equals=True)


@pytest.fixture
def filled(table, time):
    full = {
        "Kind": {"select": {"name": "High"}},
        "Tags": {"multi_select": [{"name": "x"}, {"name": "y"}]},
        "State": {"status": {"name": "Done"}},
        "Count": {"number": 0},
        "Seen": {"checkbox": True},
        "Due": {"date": {"start": "2026-03-05T10:00:00+02:00"}},
        "Link": {"url": "https://example.com/a"},
    }
    table.add("Full", full)
    time.now += timedelta(minutes=1)
    table.add("Bare")
    return table


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        (where("Name", "title", starts_with="Fu"), {"Full"}),
        (where("Notes", "rich_text", does_not_contain="x"), {"Full", "Bare"}),
        (where("Kind", "select", equals=["Low", "High"]), {"Full"}),
        (where("Kind", "select", does_not_equal="High"), {"Bare"}),
        (where("Tags", "multi_select", contains="y"), {"Full"}),
        (where("State", "status", equals="Not started"), {"Bare"}),
        (where("State", "status", equals="Complete"), {"Full"}),
        (where("Count", "number", is_empty=True), {"Bare"}),
        (where("Count", "number", less_than=1), {"Full"}),
        (where("Seen", "checkbox", equals=False), {"Bare"}),
        (where("Due", "date", equals="2026-03-05"), {"Full"}),
        (where("Due", "date", after="2026-03-05T08:00:00Z"), set()),
        (where("Link", "url", is_not_empty=True), {"Full"}),
        (created(on_or_after="2026-03-02T09:08:00Z"), {"Full", "Bare"}),
        (created(on_or_after="2026-03-02T09:08:01Z"), {"Bare"}),
        ({"and": [{"or": [SEEN, created(before="2020-01-01")]}, SEEN]}, {"Full"}),
    ],
)
def test_a_filter_selects_the_rows_it_describes(filled, condition, expected):
    assert set(filled.names(filter=condition)) == expected


@pytest.mark.parametrize(
    "body",
    [
        {"filter": None},
        {"filter": where("Nope", "number", equals=1)},
        {"filter": where("State", "select", equals="Done")},
        {"filter": where("Kind", "select", equals="Unknown")},
        {"filter": where("Kind", "select", contains="Low")},
        {"filter": where("Count", "number", less_than=5, greater_than=1)},
        {"filter": {"property": "Due", **created(before="2020-01-01")}},
        {"filter": {"and": [{"or": [{"and": [SEEN]}]}]}},
        {"filter": {"or": [SEEN] * 101}},
        {"sorts": [{"property": "Nope", "direction": "ascending"}]},
        {"start_cursor": "made-up"},
        {"in_trash": False},
    ],
)
def test_a_bad_query_is_refused_even_with_no_rows(api, table, refused, body):
    with refused():
        api.request(f"data_sources/{table.id}/query", "POST", body=body)


def test_the_case_rule_of_text_filters_can_be_switched(filled, standin):
    condition = where("Name", "title", equals="FULL")
    assert filled.names(filter=condition) == []
    standin.case_sensitive_filters = False
    assert filled.names(filter=condition) == ["Full"]


def test_a_lagging_query_misses_a_new_page(table, standin, time):
    standin.query_lag = timedelta(seconds=5)
    table.add()
    assert table.names() == []
    time.now += timedelta(seconds=5)
    assert table.names() == ["Row"]


def test_the_first_sort_wins_and_empty_values_go_last(table):
    for name, count in (("d", None), ("b", 1), ("c", 1), ("a", 2)):
        table.add(name, {"Count": {"number": count}})
    by_count = {"property": "Count", "direction": "descending"}
    by_name = {"property": "Name", "direction": "ascending"}
    assert table.names(sorts=[by_count, by_name]) == ["a", "b", "c", "d"]


def test_rows_of_one_minute_come_in_no_useful_order(table, time):
    names = list("abcdefghij")
    for name in names:
        table.add(name)
        time.now += timedelta(seconds=1)
    found = table.names(sorts=[{"timestamp": "created_time", "direction": "ascending"}])
    assert found != names
    assert sorted(found) == names


@pytest.mark.parametrize("short_pages", [False, True])
@pytest.mark.parametrize("edit", [{"in_trash": True}, {"properties": {"Count": {"number": 1}}}])
def test_editing_rows_while_paging_skips_and_repeats_none(api, table, standin, edit, short_pages):
    ids = [table.add()["id"] for _ in range(10)]
    standin.short_pages = short_pages
    sorts = [{"property": "Count", "direction": "ascending"}]
    seen, answer = [], {"has_more": True, "next_cursor": None}
    while answer["has_more"]:
        answer = table.query(sorts=sorts, page_size=3, start_cursor=answer["next_cursor"])
        seen += [api.pages.update(row["id"], **edit)["id"] for row in answer["results"]]
    assert sorted(seen) == sorted(ids)


def test_only_a_query_beyond_the_result_limit_is_incomplete(table, standin):
    standin.result_limit = 3
    for _ in range(3):
        table.add()
    assert "request_status" not in table.query()
    table.add()
    last = table.query(page_size=2, start_cursor=table.query(page_size=2)["next_cursor"])
    assert (len(last["results"]), last["has_more"]) == (1, False)
    assert last["request_status"]["type"] == "incomplete"


def test_rows_hold_only_the_title_from_2026_12_01_unless_asked(api, filled):
    api.client.headers["Notion-Version"] = "2026-12-01"
    assert list(filled.query()["results"][0]["properties"]) == ["Name"]
    asked = filled.query(filter_properties=["Due", "Kind"])
    assert list(asked["results"][0]["properties"]) == ["Due", "Kind"]


@pytest.mark.parametrize("on_every_page", [False, True])
def test_a_capped_query_says_so_on_its_last_page_or_on_all(table, standin, on_every_page):
    standin.result_limit, standin.incomplete_on_every_page = 2, on_every_page
    for _ in range(3):
        table.add()
    first = table.query(page_size=1)
    last = table.query(start_cursor=first["next_cursor"])
    assert ("request_status" in first, first["has_more"]) == (on_every_page, True)
    assert ("request_status" in last, last["has_more"]) == (True, False)


def test_a_wiki_gives_data_sources_too_unless_asked_for_pages(table, new_table, standin):
    def kinds(**body):
        return [each["object"] for each in table.query(**body)["results"]]

    table.add()
    standin.make_wiki(table.database_id, new_table("Inner", {"Name": {"title": {}}}).database_id)
    assert (kinds(), kinds(result_type="page")) == (["data_source", "page"], ["page"])
