"""What follows a planner's or a reviewer's attempt."""

from collections.abc import Collection, Sequence

from msgspec.structs import replace

from treadle.decide.step import Step, accepted, without_verdict
from treadle.model.attempt import Finding, Order, Outcome, Result, by_severity
from treadle.model.quotes import is_a_quote, stands_in
from treadle.model.task import History
from treadle.text import counted, one_line

LOW_CONFIDENCE = 0.6
ROUND_TRIPS_FOR_A_POINT = 2
_SHOWN = 10
_FOR_A_PERSON = {
    "decision": "a finding contradicts the design, the policy or an earlier decision",
    "fact": "a finding depends on a fact from outside the repository",
}


def after_plan(history: History, order: Order, outcome: Outcome) -> Step:
    if stopped := without_verdict(history, order, outcome):
        return stopped
    assert outcome.work.result
    history = replace(history, slips=(), design=order.id, lesson=outcome.work.result.summary[:1000])
    if order.loop.reviewer:
        return Step("advance", replace(history, phase="plan_review"), detail="the design goes to the reviewer")
    return _design_accepted(history, order, "")


def after_review(history: History, order: Order, outcome: Outcome, overruled: Collection[str]) -> Step:
    if stopped := without_verdict(history, order, outcome):
        return stopped
    result, of_design = outcome.work.result, order.phase == "plan_review"
    assert result
    findings = [finding for finding in by_severity(result.findings) if finding.point not in overruled]
    rejects = result.status == "fail" and bool(findings)
    grave = [finding for finding in findings if finding.severity == "high"]
    review = order.id if rejects or grave else None
    history = replace(history, slips=(), phase="plan" if of_design else "work")
    history = replace(history, plan_review=review) if of_design else replace(history, work_review=review)
    if rejects:
        history = _with_round(history, order, findings)
    if order.briefing.expectations and (why := _tests_not_accepted(order, result)):
        return Step("ask", history, "tests_changed", _positions(why, history, order, result, findings))
    if why := _needs_a_person(history, order, result, findings if rejects else []):
        return Step("ask", history, "review", _positions(why, history, order, result, findings))
    if grave and not rejects:
        why = "the reviewer passes it, but with a finding of high severity"
        return Step("ask", history, "review", _positions(why, history, order, result, findings))
    if not rejects:
        return _design_accepted(history, order, _confidence(result)) if of_design else accepted(history, order)
    summary = f"the reviewer has {counted(len(findings), 'finding')}{_confidence(result)}"
    if not of_design and history.design and order.loop.planner and any(f.needs == "planner" for f in findings):
        blamed = replace(history, phase="plan", plan_review=order.id)
        return Step("retry", blamed, "review", f"{summary}, and blames the design")
    return Step("retry", history, "review", f"{summary}: {one_line(findings[0].message)}")


def _tests_not_accepted(order: Order, result: Result) -> str:
    """Say why changed tests are not accepted, or nothing.

    A reviewer accepts a changed expectation only by quoting the words of the task that ask for it.
    """
    lead = "the work changes what old tests expect, and"
    if result.status != "pass":
        return f"{lead} the reviewer does not accept it"
    if not is_a_quote(result.asked_by):
        return f"{lead} the reviewer quotes no words of the task that ask for it"
    if not stands_in(result.asked_by, order.all_that_is_asked):
        return f"{lead} the words that the reviewer quotes are not in the task: {one_line(str(result.asked_by))}"
    return ""


def _with_round(history: History, order: Order, findings: Sequence[Finding]) -> History:
    points = {finding.point: history.points.get(finding.point, 0) + 1 for finding in findings}
    return replace(
        history, points=points, rounds={**history.rounds, order.phase: history.rounds.get(order.phase, 0) + 1}
    )


def _needs_a_person(history: History, order: Order, result: Result, open_findings: Sequence[Finding]) -> str:
    if why := next((_FOR_A_PERSON[f.needs] for f in open_findings if f.needs in _FOR_A_PERSON), ""):
        return why
    if result.confidence is not None and result.confidence < LOW_CONFIDENCE:
        return "the reviewer is not sure of its verdict"
    if not open_findings:
        return ""
    if max(history.points.values()) > ROUND_TRIPS_FOR_A_POINT:
        return f"the same point is still open after {ROUND_TRIPS_FOR_A_POINT} round trips"
    rounds = order.loop.limits.rounds
    return (
        f"the reviewer still objects after {counted(rounds, 'round')} (`limits.rounds`)"
        if history.rounds[order.phase] >= rounds
        else ""
    )


def _design_accepted(history: History, order: Order, confidence: str) -> Step:
    history = replace(history, points={}, lesson="")
    if order.loop.planner and order.loop.planner.approve:
        passed = f", and the reviewer accepts it{confidence}" if order.role == "reviewer" else ""
        return Step("ask", replace(history, phase="plan"), "approval", f"the design is ready for you{passed}")
    return Step("advance", replace(history, phase="work"), detail="the design goes to the worker")


def _positions(why: str, history: History, order: Order, result: Result, findings: Sequence[Finding]) -> str:
    subject, author = ("design", "planner") if order.phase == "plan_review" else ("work", "worker")
    lines = [
        why,
        f"The reviewer says {result.status} to the {subject}{_confidence(result)}: {one_line(result.summary, 400)}",
    ]
    lines += [f"- {finding.severity} {finding.place} {one_line(finding.message, 300)}" for finding in findings[:_SHOWN]]
    if len(findings) > _SHOWN:
        lines.append(f"- and {len(findings) - _SHOWN:,} more")
    return "\n".join([*lines, f"The {author} said: {one_line(history.lesson, 600) or 'nothing'}"])


def _confidence(result: Result) -> str:
    return "" if result.confidence is None else f" (confidence {result.confidence:.2f})"
