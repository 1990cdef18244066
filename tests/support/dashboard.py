"""The dashboard over plain HTTP, as a browser with no script would use it."""

import html
import re

from tests.support.box import KEY


def signed_in(box, key=KEY):
    """The box's client now holds a session."""
    response = box.http.post("/dashboard/sign-in", data={"key": key})
    assert response.status_code == 303
    return response


def forms_in(page):
    """The hidden fields of each form."""
    hidden = re.compile(r'<input type="hidden" name="(\w+)" value="([^"]*)"')
    forms = re.findall(r"<form.*?</form>", page, re.DOTALL)
    return [{name: html.unescape(value) for name, value in hidden.findall(f)} for f in forms]


def drawn(client, action, path="/dashboard", **fields):
    """The page's form for that action, filled in. Fields that it has already choose among forms."""
    forms = [each for each in forms_in(client.get(path).text) if each.get("do") == action]
    form = max(forms, key=lambda each: len(each.items() & fields.items()))
    untouched = {name[4:]: value for name, value in form.items() if name.startswith("was_")}
    return form | untouched | fields


def press(client, action, path="/dashboard", headers=None, **fields):
    return client.post(path, data=drawn(client, action, path, **fields), headers=headers)


def text_of(response):
    """What a person would read."""
    body = re.sub(r"<(style|script)>.*?</\1>", "", response.text, flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]+>", "", body)).split())


def state_of(box, agent):
    return box.ok("get-fleet-status", agent_names=[agent])["agents"][0]
