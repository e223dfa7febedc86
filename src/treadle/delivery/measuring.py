"""Running the loop's checks on a commit that work is to build on."""

from collections.abc import Callable

from msgspec.structs import replace

from treadle.delivery.baseline import recalled
from treadle.gates.checks import Checker
from treadle.gates.lacking import require_nothing_hidden
from treadle.gates.triage import flaky_in
from treadle.model.attempt import TIMED_OUT, CheckRun, Stage
from treadle.workspace.slot import Slot


def measure(slot: Slot, commit: str, halt: Callable[[], bool], *, once: bool = False) -> list[CheckRun]:
    """Run the loop's checks. What fails is tried twice more, where one flake would end the run."""
    pool, loop = slot.pool, slot.pool.loop
    if runs := recalled(pool, commit):
        return runs
    checker = Checker.outside_an_attempt(slot, "base", halt)
    runs = checker.run(commit, loop.standing_checks, Stage.BASE)
    for _ in range(0 if once or loop.allow_red else 2):
        failed = {run.command: run for run in runs if not run.passed}
        if not failed or any(run.exit_code == TIMED_OUT for run in failed.values()):
            break
        again = checker.run_afresh(commit, loop.standing_checks, Stage.BASE)
        runs = [
            replace(r, flaky=flaky_in(failed[r.command], r)) if r.passed and r.command in failed else r for r in again
        ]
    if not once:
        require_nothing_hidden(slot, commit, runs, halt)
    if not any(run.setup for run in runs):
        checker.remember(pool.repo.objects.tree_of(commit))
    return runs
