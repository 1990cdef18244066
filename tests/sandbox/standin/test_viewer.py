from datetime import timedelta

import pytest


@pytest.fixture
def visit(running, api):
    def get(path):
        request = api.client.build_request("GET", running.url + path)
        del request.headers["Authorization"]
        return api.client.send(request)

    return get


def path_of(page):
    return "/p/" + page["id"].replace("-", "")


def linked(content, url):
    return {"paragraph": {"rich_text": [{"text": {"content": content, "link": {"url": url}}}]}}


def test_the_front_page_lists_rows_newest_first(table, time, visit):
    older = table.add()
    time.now += timedelta(seconds=1)
    newer = table.add()
    html = visit("/").text
    assert html.index("Things") < html.index(path_of(newer)) < html.index(path_of(older))


def test_a_page_shows_its_properties_and_every_kind_of_block(table, visit):
    words = {"rich_text": [{"text": {"content": "words"}, "annotations": {"bold": True}}]}
    kinds = ("heading_2", "to_do", "callout", "quote", "bulleted_list_item")
    children = [
        *({kind: words} for kind in kinds),
        {"toggle": {**words, "children": [{"code": {**words, "language": "json"}}]}},
        {"table": {"table_width": 1, "children": [{"table_row": {"cells": [words["rich_text"]]}}]}},
        {"divider": {}},
    ]
    table.alter(Made={"created_time": {}}, By={"created_by": {}})
    properties = {"Count": {"number": 42}, "Due": {"date": {"start": "2026-04-01"}}}
    html = visit(path_of(table.add("Digest", properties, children=children))).text
    assert html.count("words") == 8
    assert all(part in html for part in ("Digest", "Not started", "42", "2026-04-01"))


def test_content_is_escaped_and_only_web_links_are_links(table, visit):
    children = [linked("<b>x</b>", "javascript:alert(1)"), linked("y", 'https://example.com/"a')]
    page = table.add("<script>", children=children)
    html = visit(path_of(page)).text + visit("/").text
    assert not any(part in html for part in ("<script>", "<b>", "javascript:"))
    assert 'href="https://example.com/&#34;a"' in html


def test_links_to_notion_pages_stay_in_the_stand_in(table, visit):
    target = table.add("Target")
    page = table.add(children=[linked("see", target["url"])])
    assert f'href="{path_of(target)}"' in visit(path_of(page)).text


def test_a_parent_page_links_to_its_databases(table, standin, visit):
    database = path_of({"id": table.database_id})
    assert database in visit(path_of({"id": standin.root_page_id})).text
    assert "Things" in visit(database).text


@pytest.mark.parametrize("path", ["/p/" + "0" * 32, "/p/short", "/elsewhere"])
def test_an_unknown_address_is_a_404(visit, path):
    assert visit(path).status_code == 404
