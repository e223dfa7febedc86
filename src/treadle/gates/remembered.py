"""Verdicts that outlast a command, by tree, command and circumstances, so that no suite runs twice for one answer."""

import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from treadle.model.attempt import CheckRun
from treadle.suites import compare
from treadle.workspace.circumstances import Circumstances
from treadle.workspace.pool import WorkspacePool

LIFE = 24 * 3600  # for all that no file shows: a service, a registry, the date
Runs = dict[str, dict[str, CheckRun]]  # by tree, then by command


class _Record(msgspec.Struct, frozen=True):
    runs: Runs
    circumstances: Circumstances
    asker: str


def remember(pool: WorkspacePool, tree: str, runs: Runs, circumstances: Circumstances, asker: str = "") -> None:
    """Keep the `runs` that a verdict on this tree rests on. They count again as a whole only for the same `asker`."""
    plain = {on: {command: replace(run, flaky=()) for command, run in each.items()} for on, each in runs.items()}
    with suppress(OSError, UnicodeError):  # the checks will run again
        _folder(pool).mkdir(parents=True, exist_ok=True)
        (_folder(pool) / tree).write_bytes(msgspec.json.encode(_Record(plain, circumstances, asker)))


def recall(pool: WorkspacePool, tree: str, asker: str) -> Runs:
    record = _read(pool, tree)
    return record.runs if record and record.asker == asker and pool.machine.is_unchanged(record.circumstances) else {}


def standing(pool: WorkspacePool, tree: str, *, even_red: bool = False) -> Mapping[str, CheckRun]:
    """The loop's checks on a tree, all or none.

    A failure may have had a passing cause, and would then excuse or prove the next work, so it has to be asked for.
    """
    record, commands = _read(pool, tree), pool.loop.standing_checks
    runs = {command: run for command, run in record.runs.get(tree, {}).items() if command in commands} if record else {}
    usable = len(runs) == len(set(commands)) and (even_red or not any(map(is_red, runs.values())))
    return runs if record and usable and pool.machine.is_unchanged(record.circumstances) else {}


def still_holds(pool: WorkspacePool, tree: str) -> bool:
    record = _read(pool, tree)
    return record is not None and pool.machine.is_unchanged(record.circumstances)


def is_red(run: CheckRun) -> bool:
    return not run.passed or bool(compare.failing(run.tests))


def forget(pool: WorkspacePool, tree: str) -> None:
    (_folder(pool) / tree).unlink(missing_ok=True)


def forget_old(pool: WorkspacePool) -> None:
    for file in _folder(pool).glob("*"):
        with suppress(OSError):
            if not _is_fresh(file):
                file.unlink()


def _read(pool: WorkspacePool, tree: str) -> _Record | None:
    with suppress(OSError, msgspec.DecodeError):  # a crash may have cut it short
        if _is_fresh(file := _folder(pool) / tree):
            return msgspec.json.decode(file.read_bytes(), type=_Record)
    return None


def _is_fresh(file: Path) -> bool:
    return abs(time.time() - file.stat().st_mtime) < LIFE


def _folder(pool: WorkspacePool) -> Path:
    return pool.state / "verdicts" / pool.loop.name
