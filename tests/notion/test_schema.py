import pytest

from tests.support.pages import cell, title_of


@pytest.fixture
def configure(box, monkeypatch):
    return lambda value: monkeypatch.setitem(box.sandbox.variables, "DOCS_DATABASE_ID", value)


def add_source(box):
    body = {
        "parent": {"type": "database_id", "database_id": box.sandbox.databases["docs"]},
        "title": [{"text": {"content": "Old docs"}}],
        "properties": {"Name": {"title": {}}},
    }
    return box.notion.request("POST", "data_sources", body)["id"]


@pytest.mark.parametrize(
    "form",
    [
        "{database}",
        " {undashed}\n",
        "{source}",
        "https://app.notion.com/p/Docs-{undashed}",
        "https://www.notion.so/acme/{undashed}?v=0123456789abcdef0123456789abcdef",
    ],
)
def test_a_database_is_named_by_its_id_its_data_sources_id_or_its_url(box, configure, form):
    database = box.sandbox.databases["docs"]
    ids = {"undashed": database.replace("-", ""), "source": box.source_id("docs")}
    configure(form.format(database=database, **ids))

    assert (box.digest().status, len(box.rows())) == (200, 1)


def test_a_database_that_is_not_set_keeps_the_digest_and_names_the_variable(box, configure):
    configure("")

    reply = box.digest()

    assert (reply.status, reply["page_url"]) == (200, None)
    assert "DOCS_DATABASE_ID" in reply["warnings"][0]


def test_with_a_second_data_source_both_are_named_and_the_operator_is_asked(box, configure):
    first, second = box.source_id("docs"), add_source(box)

    reply = box.digest()

    assert reply.status == 202
    assert f'"Docs" ({first.replace("-", "")})' in reply["error"]
    assert f'"Old docs" ({second.replace("-", "")}). Which one is meant?' in reply["error"]
    configure(first)
    box.recover(ticks=1)
    assert [row["parent"]["data_source_id"] for row in box.rows()] == [first]


def test_the_data_source_in_use_stays_in_use_when_another_is_added(box):
    box.digest()
    add_source(box)
    box.change_columns("docs", {"title": {"name": "Heading"}})

    assert box.digest(summary="Another").status == 200


def test_the_schema_outlives_a_cold_start_and_serves_every_function(box):
    box.digest()
    box.sandbox.forget_caches()
    box.clear_calls()

    box.digest(summary="Another")
    box.check()

    assert [call.method for call in box.notion.calls] == ["POST", "POST"]


def test_a_title_column_renamed_while_we_run_costs_nothing(box):
    box.digest()
    box.check()
    box.change_columns("docs", {"title": {"name": "Heading"}})
    box.clock.advance(minutes=1)

    reply, check = box.digest(status_value="failed"), box.check()

    assert (reply["warnings"], title_of(box.rows()[1])) == ([], reply["title"])
    assert (check["page_id"], check["warnings"]) == (reply["page_id"], [])


def test_a_column_that_the_database_lacks_is_left_out_and_used_once_it_is_there(box):
    box.change_columns("docs", {"Doc Type": None})
    (warning,) = box.digest()["warnings"]
    assert warning.startswith('The Docs database has no "Doc Type" or "Document Type" column')

    box.change_columns("docs", {"Document Type": {"select": {}}})
    box.clock.advance(minutes=61)

    assert box.digest()["warnings"] == []
    assert cell(box.rows()[1], "Document Type") == "Agent Digest"


def test_a_column_whose_type_changed_is_written_as_it_is_now(box):
    box.digest()
    box.change_columns("docs", {"Doc Type": {"rich_text": {}}})

    assert box.digest(doc_type="Audit, weekly")["warnings"] == []
    assert cell(box.rows()[1], "Doc Type") == "Audit, weekly"
