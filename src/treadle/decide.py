"""What follows an attempt. Every rule that stops a task is here, in a pure function."""

import hashlib
import re
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from treadle.config.values import duration_text
from treadle.model.attempt import Order, Outcome
from treadle.model.task import History, Reason
from treadle.text import excerpt, listed, one_line

SAME_FAILURES = 3
_LESSON = 1000
# What differs between two runs that failed in the same way.
_NOISE = re.compile(r"\d+(\.\d+)? ?(s|ms|secs?|seconds)\b|0x[0-9a-f]+|\d+:\d\d:\d\d(\.\d+)?|/tmp/\S+|/\d+/(work|io)\b")


class Step(Struct, frozen=True):
    """`finish` ends a task that has nothing to land. `pause` uses no attempt: the task was not at fault."""

    kind: Literal["land", "finish", "retry", "ask", "fail", "pause"]
    history: History
    reason: Reason | None = None
    detail: str = ""


def decide(history: History, order: Order, outcome: Outcome) -> Step:
    work, verdict = outcome.work, outcome.verdict
    call, result = work.call, work.result
    kept = replace(history, work=order.id if work.snapshot and work.snapshot.changed else None)
    if call.trouble or call.ending == "halted":
        why = call.trouble.message if call.trouble else "the call was stopped"
        return Step("pause", kept if work.snapshot else history, detail=why)

    said = (result.summary if result else call.text[-_LESSON:]).strip()
    kept = replace(kept, lesson=said[:_LESSON], feedback="")
    if result and result.status == "needs_human":
        return Step("ask", kept, "question", result.question or said or "The agent asks for a person.")
    if verdict is None:
        return _failed(kept, order, outcome, *_why_unjudged(order, outcome))
    if call.denials and verdict.reason == "no_change":
        detail = f"the agent changed nothing, and was denied: {listed(call.denials)}. Allow that in its settings"
        return Step("ask", kept, "agent_error", detail)
    if verdict.kind == "fail":
        return _failed(kept, order, outcome, verdict.reason or "check_failed", verdict.detail)
    if order.edits and result and result.status == "fail":
        return _failed(kept, order, outcome, verdict.reason or "agent_error", f"the agent says that it failed: {said}")
    if verdict.kind == "unchanged":
        if history.asked_if_done:
            return _failed(kept, order, outcome, "no_change", "nothing was changed, but the task is not done yet")
        words = f"\nThe agent said: {said[:_LESSON]}" if said else ""
        return Step(
            "ask", replace(kept, asked_if_done=True), "no_change", f"{verdict.detail}. Is it done already?{words}"
        )
    if verdict.kind == "hold":
        return Step("ask", kept, verdict.reason, verdict.detail)
    if order.edits and order.loop.level == 1:
        return Step("ask", kept, "approval", "it passed every gate, and at `level: 1` each change waits for you")
    return Step("land" if order.edits else "finish", kept)


def _why_unjudged(order: Order, outcome: Outcome) -> tuple[Reason, str]:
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
    return "invalid_result", one_line(outcome.work.result_error, 1000)


def _failed(history: History, order: Order, outcome: Outcome, reason: Reason, detail: str) -> Step:
    # Only a tree that the gates refused says anything about progress.
    snapshot = outcome.work.snapshot if outcome.verdict and reason != "conflict" else None
    seen = snapshot is not None and snapshot.tree in history.trees
    signature = hashlib.sha256(f"{reason} {_NOISE.sub('', detail)}".encode(errors="replace")).hexdigest()[:16]
    history = replace(
        history,
        failures=history.failures + 1,
        trees=(*history.trees, snapshot.tree) if snapshot else history.trees,
        signatures=(*history.signatures, signature)[-SAME_FAILURES:],
        feedback=f"{reason}: {detail}",
    )
    if seen:
        return Step("ask", history, "no_progress", f"it left the same files as an earlier attempt. {reason}: {detail}")
    if history.failures >= order.loop.limits.attempts:
        return Step("fail", history, reason, detail)
    if history.signatures.count(signature) >= SAME_FAILURES:
        return Step("ask", history, "no_progress", f"it failed the same way {SAME_FAILURES} times. {reason}: {detail}")
    return Step("retry", history, reason, detail)
