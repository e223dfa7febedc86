"""What follows the verifier's attempt."""

from msgspec.structs import replace

from treadle.decide.step import Step, without_verdict
from treadle.model.attempt import Order, Outcome, Result, by_severity
from treadle.model.quotes import stands_in
from treadle.model.task import History
from treadle.model.verification import Requirement, TriedObjection, Verification, digest_of
from treadle.text import excerpt, one_line

_MOST_REQUIREMENTS, _MOST_TESTS = 30, 10


def after_verification(history: History, order: Order, outcome: Outcome) -> Step:
    """Send the work back, which uses no attempt; or `advance` it, to go on as the gates' verdict says."""
    if stopped := without_verdict(history, order, outcome):
        return stopped
    assert outcome.work.result and outcome.verdict and history.work
    earlier = history.verification or Verification()
    seen = verification_after(earlier, order, outcome.work.result, outcome.verdict.objections)
    history = replace(history, slips=(), phase="work", verification=replace(seen, work=history.work))
    if standing := seen.objections[len(earlier.objections) :]:
        return Step("retry", history, "objection", "; ".join(one_line(one.message or one.test) for one in standing))
    if seen.complaint != earlier.complaint:
        return Step("retry", history, "objection", f"with no test: {one_line(seen.complaint)}")
    return Step("advance", history)


def verification_after(
    earlier: Verification, order: Order, result: Result, tried: tuple[TriedObjection, ...]
) -> Verification:
    """Put together what one more look amounts to."""
    standing = [one for one in tried if one.stands]
    doubts = [f"{one.message} (its test {one.test} {one.dismissal})".strip() for one in tried if not one.stands]
    complaint = _complaint_in(result) if result.status == "fail" and not tried else ""
    # A verifier that fails the work with no test may mean the very tests that were changed.
    accepts = order.briefing.expectations and not complaint and stands_in(result.asked_by, order.all_that_is_asked)
    return Verification(
        looks=earlier.looks + 1,
        passed=result.status == "pass" and not tried,
        requirements=tuple(_brief(one) for one in result.requirements[:_MOST_REQUIREMENTS] if one.text.strip()),
        objections=(*earlier.objections, *standing),
        doubts=(*doubts, *filter(None, [complaint])),
        complaint=earlier.complaint or complaint,
        asked_by=one_line(str(result.asked_by), 500) if accepts else "",
        expectations=digest_of(order.briefing.expectations) if accepts else "",
    )


def _complaint_in(result: Result) -> str:
    findings = (f"{finding.place} {finding.message}".strip() for finding in by_severity(result.findings))
    return excerpt("\n".join([result.summary.strip(), *findings]).strip(), 3000)


def _brief(requirement: Requirement) -> Requirement:
    tests = dict.fromkeys(one_line(name, 300) for name in requirement.tests[:_MOST_TESTS] if name.strip())
    return Requirement(one_line(requirement.text, 400), tuple(tests))
