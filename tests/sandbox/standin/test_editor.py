def save(api, running, page, fields, **headers):
    return api.client.post(f"{running.url}/edit/{page['id']}", data=fields, headers=headers)


def test_a_form_saves_what_was_changed_and_only_from_its_own_site(table, standin, api, running):
    table.alter(Ticked={"checkbox": {}}, Answer={"rich_text": {}})
    page = table.add(properties={"Answer": {"rich_text": [{"text": {"content": "Newer"}}]}})
    untouched = {"was:rich_text:Answer": "Older", "rich_text:Answer": "Older"}
    tick = {"was:checkbox:Ticked": "", "checkbox:Ticked": "on", **untouched}

    def stored():
        values = standin.rows(table.database_id)[0]["properties"]
        return values["Ticked"]["checkbox"], values["Answer"]["rich_text"][0]["plain_text"]

    assert save(api, running, page, tick, origin="https://example.com").status_code == 403
    assert stored() == (False, "Newer")
    assert save(api, running, page, tick).status_code == 303
    assert stored() == (True, "Newer")
    save(api, running, page, {"was:checkbox:Ticked": "on", **untouched, "rich_text:Answer": "Yes"})
    assert stored() == (False, "Yes")
    assert save(api, running, page, {"was:checkbox:Gone": "on"}).status_code == 400
