from tests.contract.test_bidi import PDF, RLE


def test_our_words_after_a_title_from_notion(box):
    due = {"Due": {"date": {"start": "2027-01-11"}}}
    box.type_page(f"Pay {RLE}rent", database="tasks", properties=due)

    (finding,) = box.ok("audit-tasks")["findings"]

    assert finding["description"] == f"Pay {RLE}rent{PDF} is 2 days overdue"
