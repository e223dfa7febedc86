"""Gate: the test of each standing objection is still run, and passes."""

from treadle.gates.candidate import Candidate
from treadle.gates.rulings import Refusal, Ruling
from treadle.model.attempt import CheckRun, Stage
from treadle.model.verification import TriedObjection
from treadle.text import listed

_NO_PROGRAM = b")( no language can load this\n"


def judge(candidate: Candidate) -> Ruling:
    for objection in candidate.order.objections:
        if problem := _why_unmet(candidate, objection):
            return Refusal("check_failed", f"the verifier's objection in {objection.test} is not met: {problem}")
    return None


def _why_unmet(candidate: Candidate, objection: TriedObjection) -> str:
    if objection.failing and any(not _not_passed(objection, run) for run in candidate.runs):
        return ""
    known = next((run for run in candidate.runs if run.command == objection.command), None)
    run = known or candidate.run_on(candidate.commit, objection.command, Stage.OBJECTION)
    if unmet := _not_passed(objection, run):
        return run.explained(f"does not pass, or no longer runs, {listed(unmet)}")
    if not (run.passed or objection.failing or known):  # a check that ran whole has been judged already
        return run.explained()
    return "" if objection.failing or _is_still_run(candidate, objection) else "the checks no longer run that file"


def _not_passed(objection: TriedObjection, run: CheckRun) -> list[str]:
    return [name for name in objection.failing if (run.tests or {}).get(name) != "passed"]


def _is_still_run(candidate: Candidate, objection: TriedObjection) -> bool:
    """With no results to name its tests, a file is known to be run if spoiling it fails the command."""
    if all(part.is_test for part in candidate.parts):  # only the harness could leave it out
        return True
    spoilt = candidate.commit_of(candidate.tree, {objection.test: candidate.objects.write(_NO_PROGRAM, objection.mode)})
    return not candidate.run_on(spoilt, objection.command, Stage.BROKEN_TESTS).passed
