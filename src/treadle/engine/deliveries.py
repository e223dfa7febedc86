"""Which delivery a loop uses."""

from collections.abc import Callable

from treadle.delivery.kinds import Delivery, Nowhere
from treadle.delivery.to_checkout import ToCheckout
from treadle.project.context import Context
from treadle.project.slots import Slots
from treadle.sources.base import is_on_forge


def delivery_for(context: Context, slots: Slots, halt: Callable[[], bool], *, here: bool = False) -> Delivery:
    loop = context.loop
    kind: type[Delivery] = Nowhere
    if here:
        kind = ToCheckout
    elif loop.edit and loop.deliver == "pr":
        from treadle.pulls.delivery import PullRequests

        kind = PullRequests
    elif loop.edit:
        from treadle.delivery.to_branch import ToBranch

        kind = ToBranch
    delivery = kind(context, slots, halt)
    if is_on_forge(context.source):
        from treadle.pulls.threads import IssueThreads

        delivery.tracker = IssueThreads(context, halt)
    return delivery
