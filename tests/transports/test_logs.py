import logging

import pytest

from notion_fleet.outbox.page_writer import PageWriter
from notion_fleet_sandbox.standin.faults import Fault
from tests.support import bodies
from tests.support.pages import is_create

PRIVATE = "biopsy-results"


@pytest.fixture
def everything_logged(box, caplog, capfd):
    caplog.set_level(logging.INFO)
    return lambda: box.logs + caplog.text + "".join(capfd.readouterr())


def send_private_text(box):
    box.digest(summary=PRIVATE, scope=PRIVATE, flagged_items=bodies.flagged(PRIVATE))
    box.handoff(PRIVATE)
    box.digest(status_value=PRIVATE)
    box.post("write-agent-digest", content=f'{{"summary": "{PRIVATE}')
    box.recover(ticks=1)


@pytest.mark.parametrize("fault", [Fault.HTML_200, Fault.SAVED_THEN_DROPPED, Fault.BLOCKED])
def test_neither_the_token_nor_a_callers_text_is_logged(box, everything_logged, fault):
    box.notion.inject(fault, when=is_create)

    send_private_text(box)

    logs = everything_logged()
    assert "write-agent-digest" in logs
    assert [each for each in (PRIVATE, box.notion.token, box.sandbox.key) if each in logs] == []


def test_a_fault_of_ours_is_logged_without_its_message(box, everything_logged, monkeypatch):
    def fail(self):
        raise ValueError(self.page)

    monkeypatch.setattr(PageWriter, "write", fail)

    send_private_text(box)

    logs = everything_logged()
    assert "ValueError" in logs
    assert PRIVATE not in logs


def test_what_notion_echoes_in_a_refusal_is_not_logged(box, everything_logged):
    box.digest(client_relation_ids=["0badc0de" * 4])

    assert any("0badc0de" in call.message for call in box.notion.calls)
    assert "0badc0de" not in everything_logged()
