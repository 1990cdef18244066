"""IAM's verdict on the AWS calls that the sandbox saw, from the policies in template.yaml."""

from collections import defaultdict
from fnmatch import fnmatchcase

from notion_fleet.contract.catalog import WORKERS


def violations(sandbox, calls):
    """What any worker does, the MCP function must be allowed too, since it runs them all."""
    specs = sandbox.template.functions
    return sorted(
        {
            f"{caller} may not {action} on {', '.join(sorted(partitions)) or resource}"
            for call in calls
            if call.caller in specs
            for caller in [call.caller, *["mcp"] * (call.caller in WORKERS)]
            for action, resource, partitions in needs(call)
            if not is_granted(sandbox, caller, action, resource, partitions)
        }
    )


def is_granted(sandbox, function, action, resource, partitions=()):
    """One statement must allow all the keys of a request, since IAM may judge them together."""
    return any(
        action in as_list(statement["Action"])
        and resource in _resources(sandbox, statement["Resource"])
        and _fits(partitions, statement)
        for statement in statements_of(sandbox.template, function)
    )


def statements_of(template, function):
    return [
        each for policy in template.functions[function].policies for each in policy["Statement"]
    ]


def partitions_of(statement):
    return as_list(statement["Condition"]["ForAllValues:StringLike"]["dynamodb:LeadingKeys"])


def as_list(value):
    return value if isinstance(value, list) else [value]


def needs(call):
    """(action, resource, partition keys) for each action of a call."""
    sent = call.parameters
    match call.service, call.operation:
        case "dynamodb", "TransactWriteItems":
            together = defaultdict(set)
            for write in sent["TransactItems"]:
                ((kind, each),) = write.items()
                together[f"dynamodb:{kind}Item", each["TableName"]].add(_partition(each))
            yield from ((*what, partitions) for what, partitions in together.items())
        case "dynamodb", "BatchGetItem":
            for table, wanted in sent["RequestItems"].items():
                yield "dynamodb:BatchGetItem", table, {key["pk"]["S"] for key in wanted["Keys"]}
        case "dynamodb", operation:
            yield f"dynamodb:{operation}", sent["TableName"], {_partition(sent)} - {None}
        case "lambda", "POST":
            yield "lambda:InvokeFunction", sent["path"].split("/")[-2], set()
        case service, operation:
            yield f"{service}:{operation}", sent.get("SecretId") or sent.get("TopicArn"), set()


def _partition(sent):
    key = sent.get("Item") or sent.get("Key")
    return (key["pk"] if key else sent.get("ExpressionAttributeValues", {}).get(":pk", {})).get("S")


def _fits(partitions, statement):
    if "Condition" not in statement:
        return True
    patterns = partitions_of(statement)
    return bool(partitions) and all(any(fnmatchcase(p, q) for q in patterns) for p in partitions)


def _resources(sandbox, declared):
    names = {
        "Table": sandbox.variables["TABLE_NAME"],
        "NotionTokenSecret": sandbox.variables["NOTION_TOKEN_SECRET"],
        "GithubTokenSecret": sandbox.variables["GITHUB_TOKEN_SECRET"],
        "NotionAgentsTokenSecret": sandbox.variables["NOTION_AGENTS_TOKEN_SECRET"],
        "AlertTopic": sandbox.variables["ALERT_TOPIC_ARN"],
    }

    def named(reference):
        if arn := reference.get("Fn::Sub"):
            return arn.rpartition(":function:")[2].replace("${AWS::StackName}", sandbox.stack_name)
        return names[reference.get("Ref") or reference["Fn::GetAtt"].removesuffix(".Arn")]

    return set(map(named, as_list(declared)))
