"""Jobs that a schedule or another function starts, as Lambda functions."""

from collections.abc import Callable
from dataclasses import dataclass, field

from aws_lambda_powertools.utilities.typing import LambdaContext

from notion_fleet.base.observability import failure_details
from notion_fleet.runtime import Invocation, Runtime
from notion_fleet.transports.http import JobFailed
from notion_fleet.transports.runner import Event, Runner, seconds_left


@dataclass(frozen=True)
class ScheduledFunction:
    job: Callable[[Invocation], None]
    runtime: Runtime = field(default_factory=Runtime)

    def __call__(self, event: Event, context: LambdaContext) -> dict[str, int]:
        runner = Runner(self.runtime, context.aws_request_id, seconds_left(context))
        try:
            invocation = self.runtime.begin(runner.seconds)
            self.job(invocation)
        except Exception as error:
            runner.report({"Failures": 1}, job=context.function_name, **failure_details(error))
            # Lambda would log the message, which may quote a digest.
            raise JobFailed(type(error).__name__) from None
        runner.report(invocation.counts, job=context.function_name)
        return invocation.counts


@dataclass(frozen=True)
class StartedFunction:
    job: Callable[[Invocation, Event], None]
    runtime: Runtime = field(default_factory=Runtime)

    def __call__(self, event: Event, context: LambdaContext) -> dict[str, int]:
        with_event = ScheduledFunction(lambda invocation: self.job(invocation, event), self.runtime)
        return with_event(event, context)
