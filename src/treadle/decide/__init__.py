"""What follows an attempt. Every rule that stops a task is here, in pure functions."""

from collections.abc import Collection

from msgspec.structs import replace

from treadle.decide.review import after_plan, after_review
from treadle.decide.step import Step
from treadle.decide.verification import after_verification
from treadle.decide.work import after_gates, after_work
from treadle.model.attempt import Order, Outcome
from treadle.model.task import History

__all__ = ["Step", "after_gates", "decide"]


def decide(history: History, order: Order, outcome: Outcome, overruled: Collection[str] = ()) -> Step:
    """Say what follows an attempt. `overruled` are the points of earlier reviews that a person has set aside."""
    call, snapshot = outcome.work.call, outcome.work.snapshot
    if order.role == "worker" and (snapshot or not order.edits):
        history = replace(history, work=order.id if not snapshot or snapshot.changed else None)
    if call.trouble or call.ending == "halted":
        return Step("pause", history, detail=call.trouble.message if call.trouble else "the call was stopped")
    if order.role == "worker":
        return after_work(replace(history, phase="work"), order, outcome)
    history = replace(history, calls={**history.calls, order.role: order.number})
    if order.role == "planner":
        return after_plan(history, order, outcome)
    if order.role == "verifier":
        return after_verification(history, order, outcome)
    return after_review(history, order, outcome, overruled)
