"""Gate: a check that gives a changed file to an unknown program must pass with the base's version of it too.

That program may run the file, as a wrapper runs a script. Then the work could have emptied its own check.
"""

from treadle.gates.candidate import Candidate
from treadle.gates.checks import fault
from treadle.gates.rulings import Hold, Ruling
from treadle.gates.scripts import Scripts
from treadle.git.objects import Change
from treadle.model.attempt import Stage
from treadle.text import listed


def judge(candidate: Candidate) -> Ruling:
    order = candidate.order
    if candidate.approved or candidate.found.hold:
        return None
    for command in order.loop.check:
        if not (named := _changed_files_given_to(candidate, command)):
            continue
        # If the file is source, the new tests need its new version. So they are left out too.
        tests = {part.path: part.with_old for part in candidate.parts}
        tests |= {part.path: None for part in candidate.parts if part.is_test and not part.change.old}
        commit = candidate.commit_of(candidate.tree, tests | {change.path: change.old for change in named})
        # An earlier check may build what this one needs.
        commands = order.loop.check[: order.loop.check.index(command) + 1]
        run = candidate.checker.run(commit, commands, Stage.BASE_TESTS)[-1]
        if problem := fault(run, candidate.before.get(command), tolerant=order.tolerates_red(command)):
            paths = listed([change.path for change in named])
            lead = f"it passes only with its own version of {paths}, which the check may run"
            return Hold("tests_changed", f"{lead}. If it does not, add that to `allow`. {run.explained(problem)}")
    return None


def _changed_files_given_to(candidate: Candidate, command: str) -> list[Change]:
    """The changed files that this check may run, and that `old_tests` has not put back already."""
    scripts = Scripts(candidate.objects, candidate.order.base, [command])
    known = {part.path for part in candidate.parts if part.with_old == part.change.old}
    changes = (change for change in candidate.changes if change.old and change.path not in known)
    return [change for change in changes if scripts.may_run(change.path) and not candidate.order.is_exempt(change.path)]
