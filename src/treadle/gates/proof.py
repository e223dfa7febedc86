"""Gate: a check or a test passes on the candidate, and fails on the old source."""

from treadle.gates.candidate import Candidate
from treadle.gates.rulings import Hold, Refusal, Ruling
from treadle.gates.standing import standing_of
from treadle.gates.witnesses import Prover
from treadle.text import one_line


def judge(candidate: Candidate) -> Ruling:
    order, found, result = candidate.order, candidate.found, candidate.checker.result
    if order.metric:  # the gate before this one has seen the gain
        found.proof = "judged" if found.expectations else "proved"
        return None
    reason = one_line(result.untestable, 500) if result else ""
    if found.lost_tests and found.expectations:  # no test is asked for to show that something is gone
        reason = reason or "it removes what the deleted tests covered"
    prover = Prover(candidate, thorough=bool(order.prove) and not (reason or candidate.approved or found.hold))
    standing = standing_of(
        bool(order.prove) if order.verifier else order.prove,  # under `strict`, the verifier's word settles it
        is_shown=bool(prover.evidence) or prover.hidden_checks_fail(),
        changes_expectations=bool(found.expectations),
        approved=candidate.approved,
        has_reason=bool(reason),
        is_reviewed=candidate.is_left_to_reviewer("unproved"),
    )
    if standing.kind == "fail" and not found.hold:  # whoever decides on held work sees that it is unproved
        return Refusal("unproved", f"nothing shows that the work is done: {prover.why_unproved()}")
    found.proof = standing.proof or "held"
    if prover.evidence:
        found.witnesses, found.proof_rule, found.proving_run = prover.evidence
    if standing.is_excused:
        found.untestable = reason
    if standing.kind == "hold":
        return hold_for(reason)
    return None


def hold_for(reason: str) -> Hold:
    return Hold("unproved", f"it passes, but no test shows that it works. The agent's reason: {reason}")
