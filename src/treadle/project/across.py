"""Asking every project the same thing. One that is moved, broken or slow is named, and holds up no other."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple, TypeVar

from treadle.errors import TreadleError
from treadle.i18n import later
from treadle.project.context import Project

T = TypeVar("T")
PATIENCE = 10.0
MOVED = later(
    "it has been moved or deleted. `treadle projects remove DIR` forgets it, and `add DIR` adds its new place"
)
_AT_ONCE = 4
_TURN = 0.5  # after which a slow project no longer keeps the next one waiting


class ProjectFault(NamedTuple):
    root: Path
    message: str


def across(
    roots: Sequence[Path], ask: Callable[[Project], T], *, writes: bool = False, patience: float = PATIENCE
) -> tuple[dict[Path, T], list[ProjectFault]]:
    """The answers, in the order of `roots`. They must not need their project's ledger, which is closed by then."""
    answers: dict[Path, T] = {}
    failures: dict[Path, str] = {}
    turns = threading.Semaphore(_AT_ONCE)

    def visit(root: Path) -> None:
        try:
            project = open_project(root, writes=writes)
            with closing(project.database):
                answers[root] = ask(project)
        except Exception as error:
            failures[root] = str(error) if isinstance(error, TreadleError | OSError) else repr(error)
        finally:
            turns.release()

    # Daemons, because a disk that never answers must not keep the command from ending.
    threads = [threading.Thread(target=visit, args=(root,), daemon=True) for root in roots]
    for thread in threads:
        turns.acquire(timeout=_TURN)
        thread.start()
    deadline = time.monotonic() + patience
    for thread in threads:
        thread.join(max(0, deadline - time.monotonic()))
    found = {root: answers[root] for root in roots if root in answers}
    slow = f"it did not answer within {patience:g} seconds"
    return found, [ProjectFault(root, failures.get(root, slow)) for root in roots if root not in found]


def open_project(root: Path, *, writes: bool) -> Project:
    if not (root / ".git").exists():
        raise TreadleError(MOVED)
    return Project(root) if writes else Project.to_look_at(root)
