from datetime import timedelta

import pytest
from notion_client.helpers import collect_paginated_api


def paragraph(content="", **more):
    return {"paragraph": {"rich_text": [{"text": {"content": content}}], **more}}


def texts(blocks):
    return [block["paragraph"]["rich_text"][0]["plain_text"] for block in blocks]


def nested(levels):
    return paragraph(children=[nested(levels - 1)]) if levels else paragraph()


def test_children_are_listed_one_level_at_a_time(api, table):
    [top] = api.blocks.children.list(table.add(children=[nested(2)])["id"])["results"]
    [child] = api.blocks.children.list(top["id"])["results"]
    assert top["has_children"]
    assert child["parent"] == {"type": "block_id", "block_id": top["id"]}


@pytest.mark.parametrize(
    ("children", "message"),
    [
        ([paragraph()] * 101, "≤ `100`"),
        ([paragraph(children=[paragraph()] * 100)] * 10, "1000 blocks"),
        ([nested(3)], "children should be not present"),
        ([{"heading_1": {"rich_text": [], "children": [paragraph()]}}], "not support children"),
        ([{"code": {"rich_text": []}}], "language"),
        ([{"type": "quote", **paragraph()}], "type"),
        ([{"table": {"table_width": 2, "children": [{"table_row": {"cells": [[]]}}]}}], "width"),
    ],
)
def test_bad_children_are_refused(table, refused, children, message):
    with refused(message):
        table.add(children=children)


def test_blocks_go_at_the_end_unless_placed(api, table, standin):
    page_id = table.add()["id"]
    [b] = api.blocks.children.append(page_id, children=[paragraph("b")])["results"]
    api.blocks.children.append(page_id, children=[paragraph("d")])
    api.blocks.children.append(page_id, children=[paragraph("a")], position={"type": "start"})
    after_b = {"type": "after_block", "after_block": {"id": b["id"]}}
    api.blocks.children.append(page_id, children=[paragraph("c")], position=after_b)
    assert texts(standin.blocks(page_id)) == ["a", "b", "c", "d"]


def test_short_pages_still_list_every_block(api, table, standin):
    numbers = [str(number) for number in range(100)]
    page_id = table.add(children=[paragraph(number) for number in numbers])["id"]
    standin.short_pages = True
    standin.calls.clear()
    assert texts(collect_paginated_api(api.blocks.children.list, block_id=page_id)) == numbers
    assert len(standin.calls) > 1


def test_editing_a_block_edits_its_page(api, table, standin, time):
    page_id = table.add(children=[paragraph("old")])["id"]
    [block] = standin.blocks(page_id)
    time.now += timedelta(hours=1)
    standin.request("PATCH", f"blocks/{block['id']}", paragraph("new"), by_person=True)
    page = api.pages.retrieve(page_id)
    assert texts(standin.blocks(page_id)) == ["new"]
    assert page["last_edited_time"] == "2026-03-02T10:08:00.000Z"
    assert page["last_edited_by"]["id"] == standin.person_id


def test_a_trashed_block_is_unlisted_and_read_only(api, table, standin, refused):
    page_id = table.add(children=[paragraph()])["id"]
    block_id = standin.blocks(page_id)[0]["id"]
    api.blocks.delete(block_id)
    assert api.blocks.retrieve(block_id)["in_trash"]
    assert api.blocks.children.list(page_id)["results"] == []
    with refused("archived"):
        api.blocks.delete(block_id)


def test_erasing_content_empties_the_page(api, table, standin):
    page_id = table.add(children=[paragraph()])["id"]
    api.pages.update(page_id, erase_content=True)
    assert standin.blocks(page_id) == []


def test_databases_and_pages_are_blocks_of_their_parent(api, table, standin):
    title = {"title": [{"text": {"content": "Notes"}}]}
    api.pages.create(parent={"page_id": standin.root_page_id}, properties=title)
    database, page = api.blocks.children.list(standin.root_page_id)["results"]
    assert (database["id"], database["child_database"]) == (table.database_id, {"title": "Things"})
    assert page["child_page"] == {"title": "Notes"}


def test_a_to_do_nested_under_a_bullet_can_be_ticked(api, table, standin):
    bullet = {"rich_text": [], "children": [{"to_do": {"rich_text": []}}]}
    [top] = standin.blocks(table.add(children=[{"bulleted_list_item": bullet}])["id"])
    [to_do] = api.blocks.children.list(top["id"])["results"]
    assert (top["has_children"], to_do["to_do"]["checked"]) == (True, False)
    standin.request("PATCH", f"blocks/{to_do['id']}", {"to_do": {"checked": True}}, by_person=True)
    assert api.blocks.retrieve(to_do["id"])["to_do"]["checked"]


def test_a_synced_copy_has_the_children_of_an_original_that_is_shared(api, table, standin, refused):
    home = table.add(
        children=[{"synced_block": {"synced_from": None, "children": [paragraph("a")]}}]
    )
    source = {"block_id": standin.blocks(home["id"])[0]["id"]}
    [copy] = standin.blocks(table.add(children=[{"synced_block": {"synced_from": source}}])["id"])
    assert texts(api.blocks.children.list(copy["id"])["results"]) == ["a"]
    standin.unshare(home["id"])
    assert api.blocks.retrieve(copy["id"])["has_children"]
    with refused(status=404):
        api.blocks.children.list(copy["id"])


def test_a_tab_block_holds_a_paragraph_for_each_tab(table, standin, refused):
    tab = {"tab": {"children": [paragraph("First", children=[paragraph("inside")])]}}
    [top] = standin.blocks(table.add(children=[tab])["id"])
    [first] = standin.blocks(top["id"])
    assert (top["tab"], texts(standin.blocks(first["id"]))) == ({}, ["inside"])
    with refused("paragraph"):
        table.add(children=[{"tab": {"children": [{"divider": {}}]}}])


def test_an_append_by_the_connection_may_leave_the_page_looking_unedited(api, table, standin, time):
    page = table.add()
    standin.appends_edit_the_page = False
    time.now += timedelta(hours=1)
    api.blocks.children.append(page["id"], children=[paragraph()])
    assert api.pages.retrieve(page["id"])["last_edited_time"] == page["last_edited_time"]
