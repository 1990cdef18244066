"""Attachments as mail really gives them."""

import pytest

from notion_fleet.extras.mail.rules.attachments import document_to_flag
from notion_fleet.extras.mail.settings import MailSettings


def routed(box, *attachments):
    email = {"id": "1", "labels": [], "score": 90, "attachments": list(attachments)}
    return box.ok("route-emails", agent_name="Inbox Manager", emails=[email])


@pytest.mark.parametrize(
    "name",
    [
        "CONTRACT.PDF",
        "SIGNED_CONTRACTS_2027.PDF",
        "SignedContractV2.pdf",
        "ACMEInvoice.pdf",
        "INVOICE0042.pdf",
        "2027invoice.pdf",
        "subcontract.docx",
        "Proposal%20final.pdf",
        "ｉｎｖｏｉｃｅ.pdf",
        "in\u00advoice.pdf",
    ],
)
def test_a_name_with_the_word_is_a_document(name):
    assert document_to_flag([name], 90, MailSettings()) == name


@pytest.mark.parametrize(
    "name",
    [
        "CONTRACTOR-BADGE.JPG",
        "contractor.jpg",
        "ContractorList.xlsx",
        "CONTRACTIONS.TXT",
        "INVOICED_HOURS.CSV",
        "contractés.txt",
        "",
    ],
)
def test_a_longer_word_is_none(name):
    assert document_to_flag([name], 90, MailSettings()) is None


def test_parts_with_no_name_cost_nothing(box):
    nameless = [{"filename": ""}, {"name": None}, {"mimeType": "image/png"}, {}, "", None]

    reply = routed(box, *nameless, {"filename": "invoice.pdf"})

    assert (reply["routes"][0]["document"], reply["warnings"]) == ("invoice.pdf", [])


@pytest.mark.parametrize(
    "sent",
    [
        {"fileName": "Invoice März.pdf", "size": 4},
        {"name": "", "file_name": "Invoice März.pdf"},
        '{"Name": "Invoice März.pdf"}',
        "=?UTF-8?B?SW52b2ljZSBNw6Ryei5wZGY=?=",
        "=?iso-8859-1?Q?Inv?= =?iso-8859-1?Q?oice_M=E4rz.pdf?=",
        "UTF-8''Invoice%20M%C3%A4rz.pdf",
    ],
)
def test_a_name_is_found_and_decoded(box, sent):
    assert routed(box, sent)["routes"][0]["document"] == "Invoice März.pdf"


def test_a_name_that_cannot_be_decoded_costs_no_route(box):
    reply = routed(box, "=?no-such?B?!!!?=", "=?utf-8?B?/w==?=", "x''%ff", "contract.pdf")

    assert reply["routes"][0]["document"] == "contract.pdf"


def test_one_attachment_need_not_be_in_a_list(box):
    email = {"id": "1", "labels": [], "score": 90, "attachments": {"filename": "invoice.pdf"}}

    reply = box.ok("route-emails", agent_name="Inbox Manager", emails=[email])

    assert reply["routes"][0]["action"] == "flag"
