"""Gate: the change fits `limits.diff_lines`."""

from treadle.gates.candidate import Candidate
from treadle.gates.rulings import Refusal, Ruling


def judge(candidate: Candidate) -> Ruling:
    objects, limit = candidate.objects, candidate.order.loop.limits.diff_lines
    if not limit:
        return None
    unticked = objects.edit(candidate.tree, {change.path: change.old for change in candidate.task_file_changes})
    lines = objects.lines_changed(candidate.order.base, unticked)
    if lines > limit:
        return Refusal("too_large", f"the change has {lines:,} lines, and `limits.diff_lines` is {limit:,}")
    return None
