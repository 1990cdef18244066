import pytest

UNSUPPORTED = {"type": "unsupported", "unsupported": {}}


def formula(expression):
    return {"formula": {"expression": expression}}


@pytest.mark.parametrize(
    ("expression", "kind", "value"),
    [
        ('prop("Count")', "number", 12),
        ('prop("Seen")', "boolean", False),
        ('prop("Name")', "string", "Row"),
        ('prop("Due")', "date", None),
        ('"2 h"', "string", "2 h"),
        ("true", "boolean", True),
    ],
)
def test_a_formula_gives_a_typed_result(table, expression, kind, value):
    table.alter(Result=formula(expression))
    row = table.add(properties={"Count": {"number": 12}})
    assert row["properties"]["Result"]["formula"] == {"type": kind, kind: value}


def test_a_formula_cannot_be_written(table, refused):
    table.alter(Result=formula("1"))
    with refused("cannot be written"):
        table.add(properties={"Result": {"number": 2}})


def test_what_was_not_computed_is_unsupported_also_inside_a_rollup(api, table, new_table, standin):
    def rollup(function):
        names = {"relation_property_name": "Parts", "rollup_property_name": "Hours"}
        return {"rollup": {"function": function, **names}}

    def results(page):
        properties = api.pages.retrieve(page["id"])["properties"]
        return properties["Sum"]["rollup"], properties["Each"]["rollup"]["array"]

    table.alter(Hours=formula('prop("Count")'))
    relation = {"relation": {"data_source_id": table.id, "single_property": {}}}
    columns = {"Parts": relation, "Sum": rollup("sum"), "Each": rollup("show_original")}
    parts = [table.add(properties={"Count": {"number": n}}) for n in (2, 3)]
    whole = new_table("Wholes", {"Name": {"title": {}}, **columns}).add(
        properties={"Parts": {"relation": [{"id": part["id"]} for part in parts]}}
    )
    assert results(whole)[0] == {"type": "number", "number": 5, "function": "sum"}

    standin.leave_uncomputed(parts[1]["id"], "Hours")

    total, each = results(whole)
    assert total == UNSUPPORTED | {"function": "sum"}
    assert [one["formula"] for one in each] == [{"type": "number", "number": 2}, UNSUPPORTED]
