import pytest


def test_database_and_data_source_ids_are_not_interchangeable(api, table, refused):
    with refused(status=404):
        api.data_sources.retrieve(table.database_id)
    with refused(status=404):
        api.databases.retrieve(table.id)


def test_a_database_lists_its_sources_and_has_no_schema(api, table):
    parent = {"type": "database_id", "database_id": table.database_id}
    second = api.data_sources.create(parent=parent, properties={"Title": {"title": {}}})
    database = api.databases.retrieve(table.database_id)
    assert [source["id"] for source in database["data_sources"]] == [table.id, second["id"]]
    assert "properties" not in database
    assert database["created_time"] == "2026-03-02T09:08:07.654+00:00"
    assert second["url"] == database["url"]


def test_a_renamed_property_keeps_its_values(api, table):
    page = table.add(properties={"Count": {"number": 3}})
    table.alter(Count={"name": "Total"})
    assert api.pages.retrieve(page["id"])["properties"]["Total"]["number"] == 3


def test_properties_can_be_added_retyped_and_removed(api, table):
    page = table.add(properties={"Count": {"number": 3}})
    table.alter(Owner={"people": {}}, Count={"rich_text": {}}, Link=None)
    properties = api.pages.retrieve(page["id"])["properties"]
    assert properties["Owner"]["people"] == properties["Count"]["rich_text"] == []
    assert "Link" not in properties


def test_status_options_join_the_groups_they_name(table):
    options = [{"name": "Closed", "group": "Complete"}, {"name": "Open", "group": "To-do"}]
    status = table.alter(Stage={"status": {"options": options}})["Stage"]["status"]
    closed, opened = (option["id"] for option in status["options"])
    assert [group["option_ids"] for group in status["groups"]] == [[opened], [], [closed]]
    assert table.add()["properties"]["Stage"]["status"]["name"] == "Open"


def test_an_option_left_out_of_an_update_is_removed_from_rows(api, table):
    low, high = (table.add(properties={"Kind": {"select": {"name": n}}}) for n in ("Low", "High"))
    table.alter(Kind={"select": {"options": [{"name": "High"}]}})
    assert api.pages.retrieve(low["id"])["properties"]["Kind"]["select"] is None
    assert api.pages.retrieve(high["id"])["properties"]["Kind"]["select"]["name"] == "High"


@pytest.mark.parametrize(
    "change",
    [
        {"Name": None},
        {"Name": {"number": {}}},
        {"Second": {"title": {}}},
        {"Notes": {"title": {}}},
        {"Notes": {"name": "Count"}},
        {"Kind": {"select": {"options": [{"name": "a"}, {"name": "A"}]}}},
        {"State": {"status": {"options": [{"name": "a", "group": "Later"}]}}},
        {"State": {"status": {"groups": []}}},
    ],
)
def test_a_bad_schema_change_changes_nothing(table, refused, change):
    before = table.schema()
    with refused():
        table.alter(Extra={"url": {}}, **change)
    assert table.schema() == before


def test_done_can_be_in_the_to_do_group_with_complete_empty(table):
    status = table.alter(Stage={"status": {"options": [{"name": "Done", "group": "To-do"}]}})
    sizes = {each["name"]: len(each["option_ids"]) for each in status["Stage"]["status"]["groups"]}
    assert sizes == {"To-do": 1, "In progress": 0, "Complete": 0}
