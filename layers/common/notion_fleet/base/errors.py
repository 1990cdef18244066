"""Failures that a caller or an operator can act on. The message says how."""


class FleetError(Exception):
    pass


class InvalidRequest(FleetError):
    pass


class Unauthorized(FleetError):
    pass


class Forbidden(FleetError):
    pass


class TooLarge(FleetError):
    pass


class NotSetUp(FleetError):
    """The request is fine, but the fleet lacks something that only the operator can add."""


class Unavailable(FleetError):
    """Nothing was saved, and it is safe to send the request again."""


class AwsRefused(FleetError):
    """AWS will go on refusing, for want of a right or a resource, until the operator acts."""


class InvalidFleet(FleetError):
    pass
