"""The step that follows an attempt, and what every role's rules share."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from treadle.config.values import duration_text
from treadle.model.attempt import Order, Outcome
from treadle.model.task import History, Reason
from treadle.text import excerpt, one_line


class Step(Struct, frozen=True):
    """`finish` ends a task that has nothing to land, and `advance` hands it to the next role.

    `pause` uses no attempt, because the task was not at fault; nor does `split`.
    `drop` ends a try that came to nothing.
    """

    kind: Literal["land", "finish", "advance", "retry", "ask", "fail", "pause", "split", "drop"]
    history: History
    reason: Reason | None = None
    detail: str = ""


def accepted(history: History, order: Order) -> Step:
    """The step for work that nothing has objected to."""
    if order.loop.edit and order.loop.level == 1 and not (history.approved and history.approved == history.work):
        return Step("ask", history, "approval", "it passed every gate, and at `level: 1` each change waits for you")
    return Step("land" if order.loop.edit else "finish", history)


def without_verdict(history: History, order: Order, outcome: Outcome) -> Step | None:
    """The step where a role other than the worker has given no result that counts."""
    result, verdict = outcome.work.result, outcome.verdict
    if verdict and verdict.kind == "pass":
        return None
    if result and result.status == "needs_human" and not verdict:
        question = result.question or result.summary or "It asks for a person."
        return Step("ask", history, "question", f"The {order.role} asks: {question}")
    reason, detail = (verdict.reason, verdict.detail) if verdict else why_unjudged(order, outcome)
    history = replace(history, slips=(*history.slips, detail))
    spent = len(history.slips) >= order.loop.limits.attempts
    return Step("fail" if spent else "retry", history, reason, f"the {order.role}: {detail}")


def why_unjudged(order: Order, outcome: Outcome) -> tuple[Reason, str]:
    call = outcome.work.call
    if call.ending == "timeout":
        return (
            "timeout",
            f"the call was stopped after {duration_text(order.loop.limits.call_time)} (`limits.call_time`)",
        )
    if call.ending == "idle":
        return "timeout", "the agent was stopped because it had gone silent (`limits.idle`)"
    if call.error:
        return "agent_error", f"the agent failed: {call.error}"
    if call.exit_code and not outcome.work.result:
        return "agent_error", f"the agent exited {call.exit_code}\n{excerpt(call.stderr or call.text, 2000)}".strip()
    return "invalid_result", one_line(outcome.work.result_error, 2000)
