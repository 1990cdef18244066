from notion_fleet.contract.worker import RunRequest, worker
from notion_fleet.extras.audits.audit import Audit
from notion_fleet.extras.audits.reply import AuditReply
from notion_fleet.extras.consultancy.rules import docs
from notion_fleet.runtime import Invocation


@worker()
def audit_docs(request: RunRequest, invocation: Invocation) -> AuditReply:
    """Find docs with neither client nor project, and active projects with no docs. Publishes the
    docs snapshot.
    """
    audit = Audit.begin(invocation, docs.WORKER_NAME, request.agent_name, apply=request.apply)
    evidence = audit.read(docs.SOURCES, main="docs")
    return AuditReply.of(invocation, audit.conclude(docs.audit(evidence)))
