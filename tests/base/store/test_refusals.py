"""What AWS refuses for good is named, and never passed off as worth sending again."""

import pytest

DENIED = {
    "__type": "AccessDeniedException",
    "Message": "User: arn:aws:sts::123456789012:assumed-role/r/f is not authorized to perform: "
    "dynamodb:PutItem on resource: arn:aws:dynamodb:us-east-1:123456789012:table/t",
}


def to(operation):
    return lambda call: call.operation == operation


@pytest.mark.dynamodb
@pytest.mark.parametrize(
    ("error", "operation", "named"),
    [
        (DENIED, "TransactWriteItems", "IAM denies dynamodb:PutItem"),
        ({"__type": "AccessDeniedException"}, "GetItem", "IAM denies GetItem"),
        ({"__type": "ResourceNotFoundException"}, "GetItem", "ResourceNotFoundException"),
        ({"__type": "ValidationException"}, "TransactWriteItems", "ValidationException"),
    ],
)
def test_a_refusal_by_the_table_is_named_and_not_retried(box, error, operation, named):
    box.fail_aws(error, when=to(operation))

    reply = box.digest()

    assert (reply.status, named in reply["error"], box.rows()) == (500, True, [])
    assert "safe to send" not in reply["error"]
    assert "123456789012" not in reply["error"]


@pytest.mark.dynamodb
def test_a_denied_secret_is_named_and_loses_no_digest(box):
    box.fail_aws({"__type": "AccessDeniedException"}, when=to("GetSecretValue"))

    reply = box.digest()
    box.recover()

    assert (reply.status, "IAM denies GetSecretValue" in reply["error"]) == (202, True)
    assert len(box.rows()) == 1


@pytest.mark.dynamodb
def test_a_denial_after_the_digest_is_saved_does_not_ask_for_it_again(box):
    box.fail_aws(DENIED, when=lambda call: "Delete" in str(call.parameters.get("TransactItems")))

    reply = box.digest()
    box.recover()

    assert (reply.status, len(box.rows())) == (200, 1)
