"""What CloudFormation and EventBridge would say of the stack. moto cannot deploy this template."""

from dataclasses import dataclass, field
from urllib.parse import parse_qs

from notion_fleet_local.hosting.template import Template
from notion_fleet_local.loopback import HttpRequest, HttpResponse

_STACK = """<DescribeStacksResponse><DescribeStacksResult><Stacks><member>
<StackName>{name}</StackName><StackStatus>{status}</StackStatus>
<Outputs><member><OutputKey>ApiUrl</OutputKey><OutputValue>{url}</OutputValue></member></Outputs>
</member></Stacks></DescribeStacksResult></DescribeStacksResponse>"""
_NO_STACK = """<ErrorResponse><Error><Code>ValidationError</Code>
<Message>Stack does not exist</Message></Error></ErrorResponse>"""


@dataclass
class StackDescription:
    name: str
    url: str
    template: Template
    status: str = "CREATE_COMPLETE"
    disabled_schedules: set[str] = field(default_factory=set)

    def cloudformation_api(self, request: HttpRequest) -> HttpResponse:
        if parse_qs(request.body.decode()).get("StackName") != [self.name]:
            return HttpResponse(400, _NO_STACK.encode())
        described = _STACK.format(name=self.name, status=self.status, url=self.url)
        return HttpResponse(200, described.encode())

    def scheduler_api(self, request: HttpRequest) -> HttpResponse:
        name = request.path.rpartition("/")[2].removeprefix(f"{self.name}-")
        spec = self.template.functions.get(name)
        if spec is None or spec.schedule is None:
            error_type = {"x-amzn-ErrorType": "ResourceNotFoundException"}
            return HttpResponse.json(404, {"Message": "Schedule not found"}, error_type)
        state = "DISABLED" if name in self.disabled_schedules else "ENABLED"
        return HttpResponse.json(200, {"State": state, "ScheduleExpression": spec.schedule})
