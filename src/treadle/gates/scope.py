"""Gate: every changed path is in `scope`, and none is in `forbid`."""

from treadle import patterns
from treadle.gates.candidate import Candidate
from treadle.gates.rulings import Refusal, Ruling
from treadle.text import listed


def judge(candidate: Candidate) -> Ruling:
    order, paths = candidate.order, [change.path for change in candidate.own_changes]
    if outside := [path for path in paths if not candidate.is_in_scope(path)]:
        return Refusal("out_of_scope", f"changed outside the scope ({listed(order.scope)}): {listed(outside)}")
    if forbidden := list(filter(patterns.matcher(order.task.forbid), paths)):
        detail = f"changed what the task forbids ({listed(order.task.forbid)}): {listed(forbidden)}"
        return Refusal("out_of_scope", detail)
    return None
