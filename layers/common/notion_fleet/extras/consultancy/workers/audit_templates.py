from notion_fleet.contract.worker import RunRequest, worker
from notion_fleet.extras.audits.audit import Audit
from notion_fleet.extras.audits.reply import AuditReply
from notion_fleet.extras.consultancy.rules import templates
from notion_fleet.runtime import Invocation


@worker()
def audit_templates(request: RunRequest, invocation: Invocation) -> AuditReply:
    """Find templates that nobody has edited for 90 days."""
    audit = Audit.begin(invocation, "audit-templates", request.agent_name, apply=request.apply)
    evidence = audit.read(templates.SOURCES, main="docs")
    return AuditReply.of(invocation, audit.conclude(templates.audit(evidence)))
