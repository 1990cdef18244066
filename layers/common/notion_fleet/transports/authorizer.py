"""The HTTP API's authorizer: whose key is this?"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from notion_fleet.fleet.keys import ApiKey
from notion_fleet.runtime import Runtime

_SECONDS = 5


@dataclass(frozen=True)
class AuthorizerFunction:
    runtime: Runtime = field(default_factory=Runtime)

    def __call__(self, event: Mapping[str, Any], context: LambdaContext) -> dict[str, Any]:
        # OpenTelemetry's variable has %20 for the space, which LangSmith sends as it stands.
        sent = event.get("headers", {}).get("authorization", "").replace("%20", " ")
        scheme, _, secret = sent.partition(" ")
        key = None
        if scheme.lower() == "bearer":
            key = self.runtime.store(_SECONDS).get(ApiKey.at(ApiKey.hash_of(secret.strip())))
        if key is None or not key.works_at(self.runtime.clock.now()):
            facts = {"request_id": context.aws_request_id, "key_id": key.id if key else None}
            self.runtime.log.warning("Key refused", extra=facts)
            return {"isAuthorized": False}
        # API Gateway caches this answer for every route, so rights are checked by the workers.
        role = "agent" if key.agent_id else "reader" if key.is_read_only else "operator"
        return {
            "isAuthorized": True,
            "context": {"role": role, "agent_id": key.agent_id or "", "key_id": key.id},
        }
