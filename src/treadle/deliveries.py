"""Which delivery a loop uses."""

from collections.abc import Callable

from treadle.steps.context import Context
from treadle.steps.delivery import Delivery, Nowhere, ToBranch, ToCheckout
from treadle.steps.slots import Slots


def delivery_for(context: Context, slots: Slots, halt: Callable[[], bool], *, here: bool = False) -> Delivery:
    loop = context.loop
    kind: type[Delivery] = ToCheckout if here else ToBranch if loop.edit else Nowhere
    if kind is ToBranch and loop.deliver == "pr":
        from treadle.pulls import PullRequests

        kind = PullRequests
    delivery = kind(context, slots, halt)
    if isinstance(loop.tasks, dict) and ("github" in loop.tasks or "gitea" in loop.tasks):
        from treadle.pulls import IssueThreads

        delivery.tracker = IssueThreads(context, halt)
    return delivery
