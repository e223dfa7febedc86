"""What passes between the coordinator and a worker. Only a Ticket, a Progress and a Reply go through Temporal."""

from functools import cache
from importlib.metadata import version

from msgspec import Struct

from treadle.model.attempt import Order, Outcome, Usage

WORKFLOW = "TreadleAttempt"
ACTIVITY = "treadle_attempt"
LOG_TAIL = 4096  # bytes of each of the agent's logs in a heartbeat
LIVE_LOGS = ("output.log", "stderr.log")


@cache
def own_version() -> str:
    return version("treadle")


class Ticket(Struct, frozen=True):
    """Where an order is. The commit's id vouches for it, so writing to the remote is not enough to give one."""

    attempt: str
    loop: str
    commit: str
    version: str
    queue: str
    lost_after: float
    expires_after: float


class Progress(Struct, frozen=True):
    """Each heartbeat."""

    activity: str = "fetching the order"
    call_over: bool = False
    usage: Usage = Usage()
    tails: dict[str, str] = {}


class Reply(Struct, frozen=True):
    """The commit that holds a Report, or why there is none."""

    worker: str
    commit: str = ""
    error: str = ""
    fix: str = ""


class Report(Struct, frozen=True):
    outcome: Outcome
    judged: bool = False  # False: the gates have yet to run
    warnings: tuple[str, ...] = ()


def ticket_for(order: Order, commit: str) -> Ticket:
    spec, limits = order.loop.executor, order.loop.limits
    assert spec
    # Heartbeats notice a dead worker. This only keeps an order whose coordinator never returns from waiting for ever.
    expires_after = min(limits.time + limits.call_time + 10 * limits.check_time, 365 * 86400)
    return Ticket(order.id, order.loop.name, commit, own_version(), spec.queue, spec.lost_after, expires_after)
