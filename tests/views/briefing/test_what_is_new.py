from tests.support import bodies

AGENTS = "\n".join(
    f'[[agents]]\nname = "{name}"\nemoji = "💾"\ndigest_types = ["{name}"]\n{more}'
    for name, more in (
        ("Docs", ""),
        ("Mail", ""),
        ("Home", 'database = "home_docs"'),
        ("Briefing", 'worker = "compose-morning-briefing"'),
    )
)


def brief(box, **flags):
    for agent, its in flags.items():
        box.digest(agent, flagged_items=its)
    lines = box.ok("compose-morning-briefing")["lines"]
    box.clock.advance(days=1)
    return [line.split(" — ")[0] for line in lines[lines.index("Agents") + 1 : -1]]


def test_what_is_new_comes_first_and_what_was_said_is_folded_until_it_has_been_away(box):
    box.apply(AGENTS)
    first = brief(box, Docs=bodies.flagged("PR 12 idle for 9 days"))
    assert first == ["⚠️ Docs", "PR 12 idle for 9 days"]

    folded = "1 item as before, first told Wed 2027-01-13: PR 12 idle for {} days"
    second = brief(box, Docs=bodies.flagged("PR 12 idle for 10 days"), Mail=bodies.flagged("Bill"))
    assert second == ["⚠️ Mail", "Bill", "⚠️ Docs", folded.format(10)]
    both = bodies.flagged("PR 12 idle for 11 days", "PR 13 idle for 11 days")
    assert brief(box, Docs=both) == ["⚠️ Docs", "PR 13 idle for 11 days", folded.format(11)]

    brief(box, Docs=[])
    assert "PR 12 idle for 11 days" in brief(box, Docs=both)


def test_an_urgent_flag_is_never_folded(box):
    box.apply(AGENTS)
    fraud = [bodies.flagged("Fraud")[0] | {"urgent": True}]

    assert brief(box, Mail=fraud) == brief(box, Mail=fraud) == ["⚠️ Mail", "Fraud"]


def test_a_clean_run_gives_its_summary_unless_it_is_personal(box):
    box.apply(AGENTS)
    box.digest("Mail", summary="14 emails")
    box.digest("Home", summary="Biopsy")

    lines = box.ok("compose-morning-briefing")["lines"]

    assert "✅ Mail — 1 run, nothing to report: 14 emails" in lines
    assert "✅ Home — 1 run, nothing to report" in lines


def test_labels_that_await_approval_are_listed(box):
    for label, status in (("Receipts", "Pending Review"), ("News", "Active")):
        properties = {"Status": {"select": {"name": status}}}
        box.type_page(label, database="label_registry", properties=properties)

    assert "🏷️ 1 label awaits approval: Receipts" in box.ok("compose-morning-briefing")["lines"]


def test_a_label_that_a_personal_agent_proposed_is_linked_and_not_named(box):
    box.apply(AGENTS)
    for agent, label in (("Home", "Oncology"), ("Mail", "Invoices")):
        box.ok("route-emails", agent_name=agent, emails=[{"id": "1", "labels": [label]}])
        box.clock.advance(minutes=1)

    reply = box.ok("compose-morning-briefing")

    assert "🏷️ 2 labels await approval: Invoices, a personal one" in reply["lines"]
    assert "Oncology" not in str([reply, box.notion.blocks(box.rows()[0]["id"])])
