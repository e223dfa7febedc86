"""Gate: the hidden checks pass."""

from treadle.gates.candidate import Candidate
from treadle.gates.checks import HIDDEN_FAILED
from treadle.gates.rulings import Refusal, Ruling


def judge(candidate: Candidate) -> Ruling:
    if candidate.checker.run_hidden(candidate.commit, candidate.order.hidden_checks):
        return None
    return Refusal("hidden_failed", HIDDEN_FAILED)
