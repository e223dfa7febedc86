"""What the loop's checks say about the commit that work builds on."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from treadle.errors import TreadleError
from treadle.gates import remembered
from treadle.git.repo import Repo
from treadle.ledger import Ledger
from treadle.ledger.facts import Fact
from treadle.model.attempt import CheckRun
from treadle.model.loop import Loop
from treadle.text import listed
from treadle.workspace.pool import WorkspacePool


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


def anchors(ledger: Ledger, pool: WorkspacePool, commit: str) -> dict[str, str]:
    """Give each ratchet's anchor. A commit that no attempt made, such as a person's, is its own."""
    if not pool.loop.ratchet:
        return {}
    verdict = ledger.attempts.verdict_on(pool.repo.objects.tree_of(commit))
    known = {one.command: one.anchor for one in (verdict.measurements if verdict else ()) if one.is_ratchet}
    return {metric.command: known.get(metric.command) or commit for metric in pool.loop.ratchet}


def name_flakes(ledger: Ledger, runs: Iterable[CheckRun], task: str | None = None) -> None:
    if flaky := [name for run in runs for name in run.flaky]:
        ledger.journal.add("warning", f"{listed(flaky)} failed, and then passed on the same files", task)


def require_green(repo: Repo, loop: Loop, runs: Iterable[CheckRun], where: str) -> None:
    """Refuse a base whose checks fail. No agent is paid to find out that the project was broken before it began."""
    failed = next((run for run in runs if not run.passed), None)
    if failed and not loop.allow_red:
        raise TreadleError(
            f"before any work, on a clean checkout of {where}, {failed.explained()}",
            f"{repo.advice_on_submodules()}if it needs dependencies or ignored files, add `setup` or `copy`; "
            "if the tasks are meant to fix it, set `allow_red: true`",
            file=loop.file,
        )
