"""What the loop's checks say about the commit that work builds on."""

from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from treadle.errors import TreadleError
from treadle.gates import remembered
from treadle.gates.checks import Checker, explained
from treadle.gates.second_look import flaky_in
from treadle.ledger import Ledger
from treadle.ledger.facts import Fact
from treadle.model.attempt import CheckRun
from treadle.model.loop import Loop
from treadle.text import listed
from treadle.workspace.pool import WorkspacePool
from treadle.workspace.slot import TIMED_OUT, Slot


class _Baseline(Struct, frozen=True):
    commit: str
    runs: tuple[CheckRun, ...]


def known(ledger: Ledger, commit: str) -> tuple[CheckRun, ...]:
    stored = ledger.facts.get(Fact.BASELINE, _Baseline)
    return stored.runs if stored and stored.commit == commit else ()


def remember(ledger: Ledger, loop: Loop, commit: str, runs: Sequence[CheckRun]) -> None:
    name_flakes(ledger, [run for run in runs if run.stage == "base"])
    standing = tuple(run for run in runs if run.command in loop.standing_checks)
    ledger.facts.set(Fact.BASELINE, _Baseline(commit, standing))


def recalled(pool: WorkspacePool, commit: str, *, even_red: bool = False) -> list[CheckRun]:
    return list(remembered.standing(pool, pool.repo.objects.tree_of(commit), even_red=even_red).values())


def measure(slot: Slot, commit: str, halt: Callable[[], bool]) -> list[CheckRun]:
    """What fails is tried twice more, since one flake would end the run. With `allow_red` it ends nothing."""
    pool, loop = slot.pool, slot.pool.loop
    if runs := recalled(pool, commit):
        return runs
    checker, circumstances = Checker.outside_an_attempt(slot, "base", halt), pool.outside.before(loop.standing_checks)
    runs = checker.run(commit, loop.standing_checks, "base")
    for _ in range(0 if loop.allow_red else 2):
        failed = {run.command: run for run in runs if not run.passed}
        if not failed or any(run.exit_code == TIMED_OUT for run in failed.values()):
            break
        again = checker.run_afresh(commit, loop.standing_checks, "base")
        runs = [
            replace(r, flaky=flaky_in(failed[r.command], r)) if r.passed and r.command in failed else r for r in again
        ]
    if not any(run.setup for run in runs):
        remembered.remember(pool, pool.repo.objects.tree_of(commit), checker.seen, slot.circumstances(circumstances))
    return runs


def name_flakes(ledger: Ledger, runs: Iterable[CheckRun], task: str | None = None) -> None:
    if flaky := [name for run in runs for name in run.flaky]:
        ledger.journal.add("warning", f"{listed(flaky)} failed, and then passed on the same files", task)


def require_green(loop: Loop, runs: Iterable[CheckRun], where: str) -> None:
    """No agent is paid to find out that the project was broken before it began."""
    failed = next((run for run in runs if not run.passed), None)
    if failed and not loop.allow_red:
        raise TreadleError(
            f"before any work, on a clean checkout of {where}, {explained(failed, f'exited {failed.exit_code}')}",
            "if it needs dependencies or ignored files, add `setup` or `copy`; "
            "if the tasks are meant to fix it, set `allow_red: true`",
            file=loop.file,
        )
