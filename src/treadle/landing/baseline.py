"""What the loop's checks say about the commit that work builds on."""

from collections.abc import Callable, Iterable

from msgspec import Struct

from treadle.errors import TreadleError
from treadle.gates.checks import Checker, explained
from treadle.git.detached import remove
from treadle.ledger import Ledger
from treadle.model.attempt import CheckRun
from treadle.model.loop import Loop
from treadle.workspace.slot import Slot

_FACT = "baseline"


class _Baseline(Struct, frozen=True):
    commit: str
    runs: tuple[CheckRun, ...]


def known(ledger: Ledger, commit: str) -> tuple[CheckRun, ...]:
    stored = ledger.facts.get(_FACT, _Baseline)
    return stored.runs if stored and stored.commit == commit else ()


def remember(ledger: Ledger, loop: Loop, commit: str, runs: Iterable[CheckRun]) -> None:
    ledger.facts.set(_FACT, _Baseline(commit, tuple(run for run in runs if run.command in loop.standing_checks)))


def measure(slot: Slot, commit: str, halt: Callable[[], bool]) -> list[CheckRun]:
    site = slot.site
    logs = site.state / "base" / site.loop.name
    remove(logs)
    return Checker(slot, logs, halt).run(commit, site.loop.standing_checks, "base")


def require_green(loop: Loop, runs: Iterable[CheckRun], where: str) -> None:
    """No agent is paid to find out that the project was broken before it began."""
    failed = next((run for run in runs if not run.passed), None)
    if failed and not loop.allow_red:
        raise TreadleError(
            f"before any work, on a clean checkout of {where}, {explained(failed, f'exited {failed.exit_code}')}",
            "if it needs dependencies or ignored files, add `setup` or `copy`; "
            "if the tasks are meant to mend it, set `allow_red: true`",
            file=loop.file,
        )
