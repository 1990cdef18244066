"""A stack that `sam deploy` made in ministack, with what ministack leaves undone made good."""

import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import httpx

from tests.built.ministack import REGION, Account


@dataclass(frozen=True)
class DeployedStack:
    account: Account
    name: str

    def deploy(self, build, *options, typed=""):
        default_build = self.account.folder / ".aws-sam" / "build"
        default_build.parent.mkdir(exist_ok=True)
        default_build.unlink(missing_ok=True)
        default_build.symlink_to(build)
        self.account.sam("deploy", "--no-progressbar", *options, typed=typed)
        self._put_off_the_schedules()
        self._add_routes()
        self._resolve_the_secret()
        self._set_up_the_table()
        self._name_the_stand_in()

    def delete(self):
        self.account.sam("delete", "--stack-name", self.name, "--region", REGION, "--no-prompts")

    def physical_id(self, logical_id):
        found = self.account.client("cloudformation").describe_stack_resource(
            StackName=self.name, LogicalResourceId=logical_id
        )
        return found["StackResourceDetail"]["PhysicalResourceId"]

    def invoke(self, function):
        """As its schedule would."""
        answer = self.account.client("lambda").invoke(FunctionName=f"{self.name}-{function}")
        assert "FunctionError" not in answer, answer["Payload"].read()

    def post(self, worker, body, key):
        api = self.account.client("apigatewayv2").get_api(ApiId=self.physical_id("Api"))
        return httpx.post(
            f"{api['ApiEndpoint']}/{worker}",
            json=body,
            headers={"Authorization": f"Bearer {key}"},
            proxy=self.account.environment["http_proxy"],
            timeout=120,
            trust_env=False,
        )

    def _resources(self):
        template = self.account.client("cloudformation").get_template(
            StackName=self.name, TemplateStage="Processed"
        )
        return template["TemplateBody"]["Resources"]

    def _put_off_the_schedules(self):
        """A deploy to ministack kills running functions, whose deliveries then wait for minutes."""
        scheduler = self.account.client("scheduler")
        tomorrow = datetime.now(UTC) + timedelta(days=1)
        for name in (each["Name"] for each in scheduler.list_schedules()["Schedules"]):
            schedule = scheduler.get_schedule(Name=name)
            required = ("Name", "ScheduleExpression", "FlexibleTimeWindow", "Target")
            scheduler.update_schedule(
                **{key: schedule[key] for key in required}, StartDate=tomorrow
            )

    def _add_routes(self):
        """ministack ignores an API's OpenAPI body, so this makes what SAM wrote there."""
        gateway, api = self.account.client("apigatewayv2"), {"ApiId": self.physical_id("Api")}
        body = self._resources()["Api"]["Properties"]["Body"]
        for route in gateway.get_routes(**api)["Items"]:
            gateway.delete_route(**api, RouteId=route["RouteId"])

        ((name, scheme),) = body["components"]["securitySchemes"].items()
        declared = scheme["x-amazon-apigateway-authorizer"]
        functions = self._function_arns()
        authorizer = gateway.create_authorizer(
            **api,
            Name=name,
            AuthorizerType="REQUEST",
            AuthorizerUri=_invocation_uri(declared["authorizerUri"], functions),
            AuthorizerPayloadFormatVersion=str(declared["authorizerPayloadFormatVersion"]),
            EnableSimpleResponses=declared["enableSimpleResponses"],
            IdentitySource=declared["identitySource"],
            AuthorizerResultTtlInSeconds=0,  # so that no test waits for a revocation
        )
        guard = {"AuthorizationType": "CUSTOM", "AuthorizerId": authorizer["AuthorizerId"]}
        for path, methods in body["paths"].items():
            for method, operation in methods.items():
                declared = operation["x-amazon-apigateway-integration"]
                integration = gateway.create_integration(
                    **api,
                    IntegrationType="AWS_PROXY",
                    IntegrationUri=_invocation_uri(declared["uri"], functions),
                    PayloadFormatVersion=declared["payloadFormatVersion"],
                )
                gateway.create_route(
                    **api,
                    RouteKey=f"{'ANY' if method.endswith('any-method') else method.upper()} {path}",
                    Target=f"integrations/{integration['IntegrationId']}",
                    **(guard if {name: []} in operation.get("security", []) else {}),
                )

    def _function_arns(self):
        pages = self.account.client("cloudformation").get_paginator("list_stack_resources")
        prefix = f"arn:aws:lambda:{REGION}:000000000000:function:"
        return {
            each["LogicalResourceId"]: prefix + each["PhysicalResourceId"]
            for each in pages.paginate(StackName=self.name).search("StackResourceSummaries")
            if each["ResourceType"] == "AWS::Lambda::Function"
        }

    def _resolve_the_secret(self):
        """In AWS a `Ref` to a secret is its ARN. In ministack it is the name, which IAM ignores."""
        iam, name = self.account.client("iam"), self.physical_id("NotionTokenSecret")
        arn = self.account.client("secretsmanager").describe_secret(SecretId=name)["ARN"]

        def resolved(document):
            return json.dumps(document).replace(f'"{name}"', f'"{arn}"')

        for policy in iam.list_policies(Scope="Local")["Policies"]:
            which = {"PolicyArn": policy["Arn"]}
            version = iam.get_policy_version(**which, VersionId=policy["DefaultVersionId"])
            document = resolved(version["PolicyVersion"]["Document"])
            iam.create_policy_version(**which, PolicyDocument=document, SetAsDefault=True)
        for role in iam.get_paginator("list_roles").paginate().search("Roles[].RoleName"):
            for policy in iam.list_role_policies(RoleName=role)["PolicyNames"]:
                which = {"RoleName": role, "PolicyName": policy}
                document = resolved(iam.get_role_policy(**which)["PolicyDocument"])
                iam.put_role_policy(**which, PolicyDocument=document)

    def _set_up_the_table(self):
        """ministack drops these two properties of a table."""
        dynamodb, declared = self.account.client("dynamodb"), self._resources()["Table"]
        for table in dynamodb.list_tables()["TableNames"]:
            for update, setting in (
                (dynamodb.update_time_to_live, "TimeToLiveSpecification"),
                (dynamodb.update_continuous_backups, "PointInTimeRecoverySpecification"),
            ):
                update(TableName=table, **{setting: declared["Properties"][setting]})

    def _name_the_stand_in(self):
        """Commands take their settings from this function, and would call the real Notion."""
        functions = self.account.client("lambda")
        function = {"FunctionName": f"{self.name}-check-health"}
        environment = functions.get_function_configuration(**function)["Environment"]
        environment["Variables"]["NOTION_BASE_URL"] = self.account.environment["NOTION_BASE_URL"]
        functions.update_function_configuration(**function, Environment=environment)


def _invocation_uri(declared, functions):
    (logical_id,) = re.findall(r"(\w+)(?:\.|\", \")Arn\b", json.dumps(declared))
    path = f"path/2015-03-31/functions/{functions[logical_id]}/invocations"
    return f"arn:aws:apigateway:{REGION}:lambda:{path}"
