from uuid import uuid4

import pytest


def notes(*items):
    return {"Notes": {"rich_text": list(items)}}


def text(content, **more):
    return {"text": {"content": content, **more}}


def test_a_page_has_a_blurred_time_and_an_app_address(api, table):
    page = table.add("Daily digest!")
    undashed = page["id"].replace("-", "")
    assert page["created_time"] == "2026-03-02T09:08:00.000Z"
    assert page["url"] == f"https://app.notion.com/p/Daily-digest-{undashed}"
    assert api.pages.retrieve(undashed)["id"] == page["id"]


def test_a_new_row_starts_at_the_first_to_do_status(table):
    assert table.add()["properties"]["State"]["status"]["name"] == "Not started"


@pytest.mark.parametrize(
    ("properties", "message"),
    [
        ({"Nope": {"number": 1}}, "Nope is not a property that exists"),
        ({"Kind": {"status": {"name": "Low"}}}, "Kind is expected to be select"),
        ({"State": {"status": {"name": "Archived"}}}, "Invalid status option"),
        ({"Kind": {"select": {"name": "a,b"}}}, "commas not allowed"),
        ({"Kind": {"select": {"name": "x" * 101}}}, "≤ `100`"),
        ({"Count": {"number": True}}, "a number"),
        ({"Seen": {"checkbox": None}}, "a boolean"),
        ({"Link": {"url": ""}}, "populated"),
        ({"Due": {"date": {"start": "2026-02-30"}}}, "ISO 8601"),
        (notes(text("😀" * 1001)), "≤ `2000`, instead was `2002`"),
        (notes(*[text("x")] * 101), "≤ `100`"),
        (notes(text("x", link={"url": "/relative"})), "Invalid URL for link"),
        (notes(text("x", bold=True)), "bold should be not present"),
        (notes({"mention": {"user": {"id": str(uuid4())}}}), "Could not find user"),
    ],
)
def test_a_bad_value_is_refused(table, refused, properties, message):
    with refused(message):
        table.add(properties=properties)


def test_text_at_the_limit_is_accepted(table):
    page = table.add(properties=notes(text("😀" * 1000)))
    assert page["properties"]["Notes"]["rich_text"][0]["plain_text"] == "😀" * 1000


def test_a_mention_has_plain_text_but_no_text(table, standin):
    page = table.add(properties=notes({"mention": {"user": {"id": standin.person_id}}}))
    [mention] = page["properties"]["Notes"]["rich_text"]
    assert mention["plain_text"].startswith("@")
    assert "text" not in mention


@pytest.mark.parametrize("emoji", ["✅", "⚠️", "🇫🇷", "👩‍💻", "1️⃣"])
def test_an_icon_is_one_emoji(table, refused, emoji):
    assert table.add(icon={"emoji": emoji})["icon"]["emoji"] == emoji
    for wrong in (emoji * 2, ":smile:", "1"):
        with refused("icon.emoji"):
            table.add(icon={"emoji": wrong})


def test_a_select_option_is_created_once_on_write(table):
    table.add(properties={"Kind": {"select": {"name": "New"}}})
    table.add(properties={"Kind": {"select": {"name": "NEW"}}})
    options = table.schema()["Kind"]["select"]["options"]
    assert [option["name"] for option in options] == ["Low", "High", "New"]


def test_a_refused_write_leaves_nothing_behind(table, standin, refused):
    with refused():
        table.add(properties={"Tags": {"multi_select": [{"name": "x"}]}}, children=[{}])
    assert standin.rows(table.database_id) == []
    assert table.schema()["Tags"]["multi_select"]["options"] == []


def test_a_trashed_page_can_only_be_read_or_restored(api, table, refused):
    page_id = table.add()["id"]
    api.pages.update(page_id, in_trash=True)
    assert api.pages.retrieve(page_id)["in_trash"]
    assert table.names() == []
    with refused("archived"):
        api.pages.update(page_id, properties=notes())
    with refused("archived"):
        api.pages.update(page_id, in_trash=True)
    with refused("archived"):
        api.blocks.children.append(page_id, children=[{"divider": {}}])
    api.pages.update(page_id, in_trash=False)
    assert table.names() == ["Row"]


def test_filter_properties_takes_names_but_not_ids_encoded_twice(api, table, refused):
    page = table.add()
    assert list(api.pages.retrieve(page["id"], filter_properties=["Due"])["properties"]) == ["Due"]
    with refused("Could not find property"):
        api.pages.retrieve(page["id"], filter_properties=[page["properties"]["Due"]["id"]])


@pytest.fixture
def linking(table, new_table):
    relation = {"relation": {"data_source_id": table.id, "single_property": {}}}
    return new_table("Links", {"Name": {"title": {}}, "To": relation})


def test_a_relation_must_name_a_row_of_its_target(linking, refused):
    for page_id, status in ((str(uuid4()), 404), (linking.add()["id"], 400)):
        with refused(page_id, status):
            linking.add(properties={"To": {"relation": [{"id": page_id}]}})


def test_a_page_shows_25_relations_but_is_found_by_all(table, linking):
    targets = [{"id": table.add()["id"]} for _ in range(26)]
    shown = linking.add(properties={"To": {"relation": targets}})["properties"]["To"]
    assert (shown["relation"], shown["has_more"]) == (targets[:25], True)
    assert linking.names(filter={"property": "To", "relation": {"contains": targets[25]["id"]}})


def test_an_unshared_database_vanishes_with_the_relations_to_it(
    api, table, linking, standin, refused
):
    page_id = table.add()["id"]
    standin.unshare(table.database_id)
    with refused("Could not find page", 404):
        api.pages.retrieve(page_id)
    with refused("Could not find data_source", 404):
        table.query()
    assert "To" not in linking.schema()
    standin.share(table.database_id)
    assert "To" in linking.schema()


def test_an_archived_page_is_hidden_from_queries_and_yet_takes_writes(api, table, standin):
    page_id = table.add()["id"]
    standin.request("PATCH", f"pages/{page_id}", {"is_archived": True}, by_person=True)
    api.blocks.children.append(page_id, children=[{"divider": {}}])
    page = api.pages.retrieve(page_id)
    assert (page["is_archived"], page["in_trash"], table.names()) == (True, False, [])


def test_a_date_has_an_end_and_is_cut_to_the_minute(table):
    due = {"start": "2026-03-02T09:08:07Z", "end": "2026-03-04T10:00:59Z"}
    stored = table.add(properties={"Due": {"date": due}})["properties"]["Due"]["date"]
    assert stored["start"] == "2026-03-02T09:08:00.000+00:00"
    assert stored["end"] == "2026-03-04T10:00:00.000+00:00"


def test_a_moved_page_keeps_its_id_and_changes_its_parent(api, table, new_table, standin, refused):
    other, page_id = new_table("Other", {"Name": {"title": {}}}), table.add("Moved")["id"]
    standin.move(page_id, other.database_id)
    assert (table.names(), other.names()) == ([], ["Moved"])
    assert api.pages.retrieve(page_id)["parent"]["data_source_id"] == other.id
    standin.unshare(table.database_id)
    standin.move(page_id, table.database_id)
    with refused(status=404):
        api.pages.retrieve(page_id)
