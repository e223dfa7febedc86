"""Gate: the change fits `limits.diff_lines`."""

from treadle.gates.candidate import Candidate
from treadle.gates.rulings import Refusal, Ruling


def judge(candidate: Candidate) -> Ruling:
    objects, limit = candidate.objects, candidate.order.loop.limits.diff_lines
    if not limit:
        return None
    own = objects.edit(candidate.order.base, {change.path: change.new for change in candidate.own_changes})
    lines = objects.lines_changed(candidate.order.base, own)
    if lines > limit:
        return Refusal("too_large", f"the change has {lines:,} lines, and `limits.diff_lines` is {limit:,}")
    return None
