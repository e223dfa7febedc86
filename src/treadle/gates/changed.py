"""Gate: something must be left of the work."""

from treadle.gates.candidate import Candidate
from treadle.gates.rulings import Refusal, Ruling


def judge(candidate: Candidate) -> Ruling:
    removes_task_file = any(not change.new for change in candidate.task_file_changes)
    if candidate.own_changes or candidate.snapshot.forbidden or removes_task_file:
        return None
    return Refusal("no_change", "nothing is left of the change once the checks have rewritten it")
