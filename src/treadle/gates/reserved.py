"""Gate: what no task may do, whatever it is allowed: touch `.treadle/`, displace a task file, or defeat git."""

from treadle.gates.candidate import Candidate
from treadle.gates.rulings import Refusal, Ruling
from treadle.text import listed


def judge(candidate: Candidate) -> Ruling:
    if displaced := [change.path for change in candidate.task_file_changes if not change.new]:
        return Refusal("protected", f"no task may put something else in the place of {listed(displaced)}")
    ours = [change.path for change in candidate.changes if change.path.lower().partition("/")[0] == ".treadle"]
    if barred := [*ours, *candidate.snapshot.forbidden]:
        rule = "no task may change .treadle/, edit a submodule, or leave a nested repository or an unreadable file"
        may = "A submodule may be moved, with `git checkout` in it, to a commit of its `origin/` branches"
        has_submodules = candidate.objects.item(candidate.tree, ".gitmodules")
        return Refusal("protected", f"{rule}: {listed(barred)}" + (f". {may}" if has_submodules else ""))
    return None
