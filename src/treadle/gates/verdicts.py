"""The verdict on a candidate, put together from what the gates have found."""

from msgspec.structs import replace

from treadle.gates.candidate import Candidate
from treadle.gates.rulings import Refusal
from treadle.model.attempt import Verdict

_MOST_FAILED = 200


def verdict_of_refusal(candidate: Candidate, refusal: Refusal) -> Verdict:
    return Verdict(
        "hold" if refusal.needs_person else "fail",
        refusal.reason,
        refusal.detail,
        candidate.checker.runs,
        candidate.order.base,
        failed_tests=tuple(refusal.failed_tests[:_MOST_FAILED]),
        measurements=tuple(candidate.found.measurements),
    )


def verdict_of_passing(candidate: Candidate) -> Verdict:
    """The verdict on work that no gate has refused: it passes, or waits for a person."""
    found = candidate.found
    verdict = Verdict(
        "pass",
        checks=candidate.checker.runs,
        base=candidate.order.base,
        tree=candidate.tree,
        proof=found.proof,
        untestable=found.untestable,
        expectations=found.expectations,
        witnesses=found.witnesses,
        proof_rule=found.proof_rule,
        flags=tuple(found.flags),
        untested=tuple(found.untested),
        measurements=tuple(found.measurements),
    )
    if found.hold:
        return replace(verdict, kind="hold", reason=found.hold.reason, detail=found.hold.detail)
    return verdict
