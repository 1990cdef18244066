"""How long 288 waiting pages take to reach Notion, in simulated time."""

from collections.abc import Iterator

from bench.tables import Row, at_most, table
from notion_fleet_sandbox.standin.rate_limit import RateLimit
from tests.simulation.steady import drain, landed, queue_pages, steady_world
from tests.support import bodies

_WRITES = 288
_FLOOR_SECONDS = _WRITES / 3
_LIVE_EVERY_SECONDS = 10


def measure() -> Iterator[str]:
    yield table([_drain(10, 0), _drain(10, 0.3), _drain(1, 0.3)])


def _drain(agents: int, limited: float) -> Row:
    with steady_world() as world:
        live, *others = world.fleet.agents
        answers: list[tuple[int, float]] = []

        def send_a_digest() -> None:
            began = world.clock.monotonic()
            reply = world.post("write-agent-digest", bodies.digest(live, world.clock.now()))
            answers.append((reply.status, world.clock.monotonic() - began))

        queue_pages(world, others[:agents], _WRITES)
        world.notion.rate_limit = RateLimit(per_minute=180, crowded=limited)
        for after in range(0, int(_FLOOR_SECONDS), _LIVE_EVERY_SECONDS):
            world.clock.spawn(send_a_digest, after)
        seconds = drain(world)
        world.clock.run_until_idle()
        pages = [landed(world, agent) for agent in others]
        statuses = [call.status for call in world.notion.calls]
    if sum(map(len, pages)) != _WRITES or any(each != sorted(set(each)) for each in pages):
        raise RuntimeError("A page is missing, doubled or out of order.")
    return {
        "Agents": agents,
        "Calls limited": f"{statuses.count(429)} of {len(statuses)}",
        "Drained in": f"{seconds:.0f} s",
        "Against 3 calls a second": at_most(2, seconds / _FLOOR_SECONDS),
        "Live digests written at once": f"{sum(s == 200 for s, _ in answers)} of {len(answers)}",
        "Slowest of those": f"{max(took for _, took in answers):.1f} s",
    }
