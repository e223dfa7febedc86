"""What follows a worker's attempt."""

import hashlib
import re

from msgspec.structs import replace

from treadle.decide.step import Step, accepted, why_unjudged
from treadle.model.attempt import Order, Outcome, Verdict, by_severity
from treadle.model.task import History, Reason
from treadle.text import listed, one_line

SAME_FAILURES = 3
_LESSON = 1000
# What differs between two runs that failed in the same way.
_NOISE = re.compile(r"\d+(\.\d+)? ?(s|ms|secs?|seconds)\b|0x[0-9a-f]+|\d+:\d\d:\d\d(\.\d+)?|/tmp/\S+|/\d+/(work|io)\b")


def after_work(history: History, order: Order, outcome: Outcome) -> Step:
    verdict, call, result = outcome.verdict, outcome.work.call, outcome.work.result
    said = (result.summary if result else call.text[-_LESSON:]).strip()
    kept = replace(history, lesson=said[:_LESSON], feedback="")
    if result and result.status == "needs_human":
        return Step(
            "ask", kept, "question", _question(order, result.question or said or "The agent asks for a person.")
        )
    if verdict is None:
        return _failed(kept, order, outcome, *why_unjudged(order, outcome))
    if call.denials and verdict.reason == "no_change":
        detail = f"the agent changed nothing, and was denied: {listed(call.denials)}. Allow that in its settings"
        return Step("ask", kept, "agent_error", detail)
    if verdict.kind == "fail":
        return _failed(kept, order, outcome, verdict.reason or "check_failed", verdict.detail)
    if order.edits and result and result.split:  # the parts start from the tip, without this call's edits
        rest = replace(kept.afresh(), work=None, work_review=None, splits=kept.splits + 1, last_part=result.split[-1])
        return Step("split", replace(rest, lesson=""), detail=listed([part.title for part in result.split]))
    if order.edits and result and result.status == "fail":
        return _failed(kept, order, outcome, verdict.reason or "agent_error", f"the agent says that it failed: {said}")
    if verdict.kind == "unchanged":
        if order.is_try:
            return Step("drop", kept, "no_change", "nothing was changed")
        if order.loop.repeat:
            return Step("finish", kept, detail=said[:_LESSON] or "there was nothing to change")
        if history.asked_if_done:
            return _failed(kept, order, outcome, "no_change", "nothing was changed, but the task is not done yet")
        words = f"\nThe agent said: {said[:_LESSON]}" if said else ""
        return Step(
            "ask", replace(kept, asked_if_done=True), "no_change", f"{verdict.detail}. Is it done already?{words}"
        )
    return after_gates(kept, order, verdict)


def after_gates(history: History, order: Order, verdict: Verdict) -> Step:
    """The step for work that no gate has refused. Held work is verified too, so that a person is asked only once."""
    if verdict.tree and order.awaits_verifier:
        return Step("advance", replace(history, phase="verify"), detail="it passed the gates, and goes to the verifier")
    if verdict.kind == "hold":
        return Step("ask", history, verdict.reason, verdict.detail)
    if order.loop.reviewer:
        return Step("advance", replace(history, phase="review"), detail="it passed the gates, and goes to the reviewer")
    return accepted(history, order)


def _question(order: Order, question: str) -> str:
    """Word a worker's question. A worker that disputes a review or an objection is shown beside what it disputes."""
    points = [f"- {f.severity} {f.place} {one_line(f.message, 300)}" for f in by_severity(order.briefing.findings)[:10]]
    lines = [question, *(["The reviewer had found:", *points] if points else [])]
    if order.objections:
        lines += ["The verifier had objected:", *(f"- {o.test} {one_line(o.message, 300)}" for o in order.objections)]
    return "\n".join(lines)


def _failed(history: History, order: Order, outcome: Outcome, reason: Reason, detail: str) -> Step:
    if order.is_try and outcome.verdict and reason != "invalid_result":  # the next try learns of it
        return Step("drop", history, reason, detail)
    # Only a tree that the gates refused says anything about progress.
    snapshot = outcome.work.snapshot if outcome.verdict and reason not in ("conflict", "invalid_result") else None
    seen = snapshot is not None and snapshot.tree in history.trees
    signature = hashlib.sha256(f"{reason} {_NOISE.sub('', detail)}".encode(errors="replace")).hexdigest()[:16]
    history = replace(
        history,
        failures=history.failures + 1,
        trees=(*history.trees, snapshot.tree) if snapshot else history.trees,
        signatures=(*history.signatures, signature)[-SAME_FAILURES:],
        feedback=f"{reason}: {detail}",
    )
    escalates = order.worker_for(order.number + 1) != order.worker_for(order.number)  # another may yet get further
    if seen and not escalates:
        return Step("ask", history, "no_progress", f"it left the same files as an earlier attempt. {reason}: {detail}")
    if history.failures >= order.loop.limits.attempts:
        return Step("fail", history, reason, detail)
    if history.signatures.count(signature) >= SAME_FAILURES and not escalates:
        return Step("ask", history, "no_progress", f"it failed the same way {SAME_FAILURES} times. {reason}: {detail}")
    return Step("retry", history, reason, detail)
