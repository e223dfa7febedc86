"""What the loop's checks said of a tree, kept so that a later command need not check its base again.

No record can hold all of the machine that a result rests on. So one is trusted only for the base, where a stale one
costs a call whose work is kept. Work that lands in a later command is checked again.
"""

import hashlib
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from treadle.model.attempt import CheckRun
from treadle.suites import compare
from treadle.workspace.pool import WorkspacePool
from treadle.workspace.setup import installation_in

if TYPE_CHECKING:  # `next` recalls a verdict without a slot
    from treadle.workspace.slot import Slot

LIFE = 24 * 3600  # for all that no file shows: a program, a service, the date


class _Record(msgspec.Struct, frozen=True):
    runs: dict[str, CheckRun]  # by command
    settings: str
    workspace: str
    installation: str  # what `setup` had made there


def remember(slot: "Slot", tree: str, runs: Mapping[str, CheckRun]) -> None:
    """Keep the runs that this slot has just made on a tree."""
    pool = slot.pool
    pool.checked_trees.add(tree)
    plain = {command: replace(run, flaky=()) for command, run in runs.items() if command in pool.loop.standing_checks}
    record = _Record(plain, _settings(pool), str(slot.folder), installation_in(slot.folder.parent))
    with suppress(OSError, UnicodeError):  # the checks will run again
        _folder(pool).mkdir(parents=True, exist_ok=True)
        (_folder(pool) / tree).write_bytes(msgspec.json.encode(record))


def standing(pool: WorkspacePool, tree: str, *, even_red: bool = False) -> Mapping[str, CheckRun]:
    """Recall the loop's checks on a tree, all or none.

    A failure may have had a passing cause, and would then excuse or prove the next work, so it has to be asked for.
    """
    record = _read(pool, tree)
    if not record or record.runs.keys() != set(pool.loop.standing_checks):
        return {}
    if (record.settings, record.installation) != (_settings(pool), installation_in(Path(record.workspace).parent)):
        return {}
    return record.runs if even_red or not any(map(is_red, record.runs.values())) else {}


def still_holds(pool: WorkspacePool, tree: str) -> bool:
    """Whether work may land on its verdict, which it may only in the command that reached it."""
    return tree in pool.checked_trees


def is_red(run: CheckRun) -> bool:
    return not run.passed or bool(compare.failing(run.tests))


def forget(pool: WorkspacePool, tree: str) -> None:
    pool.checked_trees.discard(tree)
    (_folder(pool) / tree).unlink(missing_ok=True)


def forget_old(pool: WorkspacePool) -> None:
    for file in _folder(pool).glob("*"):
        with suppress(OSError):
            if not _is_fresh(file):
                file.unlink()


def _settings(pool: WorkspacePool) -> str:
    """Make a digest of the keys that shape a check, and of the files that `copy` names."""
    loop, copied = pool.loop, []
    for path in pool.copy:
        with suppress(OSError):
            found = os.stat(pool.repo.root / path)
            copied.append((path, found.st_size, found.st_mtime_ns))
    made = loop.setup, loop.reset, loop.keep, loop.limits.check_time, copied
    reach = loop.sandbox, loop.hide, loop.expose, loop.writable, loop.network
    return hashlib.sha256(ascii((made, reach)).encode()).hexdigest()


def _read(pool: WorkspacePool, tree: str) -> _Record | None:
    with suppress(OSError, msgspec.DecodeError):  # a crash may have cut it short
        if _is_fresh(file := _folder(pool) / tree):
            return msgspec.json.decode(file.read_bytes(), type=_Record)
    return None


def _is_fresh(file: Path) -> bool:
    return abs(time.time() - file.stat().st_mtime) < LIFE


def _folder(pool: WorkspacePool) -> Path:
    return pool.state / "verdicts" / pool.loop.name
