from tests.extras.consultancy.support import ago, found, skipped

WORKER = "audit-templates"


def test_a_template_is_stale_after_90_days_unless_it_is_archived(box, add):
    add("docs", "Proposal", ago(box, days=90), doc_type="Template")
    add("docs", "Invoice", ago(box, days=89), doc_type="Template")
    add("docs", "Old contract", ago(box, days=300), doc_type="Template", status="Archived")
    add("docs", "Runbook", ago(box, days=300), doc_type="Guide")

    reply = box.ok(WORKER, apply=True)

    assert found(box, reply) == [("stale_template", "Proposal")]
    assert box.check("Template Freshness Watcher")["status"] == "complete"
    box.apply(append="[audits]\nstale_template_days = 89")
    assert box.ok(WORKER)["finding_counts"] == {"stale_template": 2}


def test_templates_under_another_name_give_no_all_clear_until_it_is_mapped(box, add):
    add("docs", "Proposal", ago(box, days=200), doc_type="Vorlage")
    assert skipped(box.ok(WORKER)) == {"stale_template"}

    box.apply(append='[options.docs]\nTemplate = "Vorlage"')

    assert found(box, box.ok(WORKER)) == [("stale_template", "Proposal")]
