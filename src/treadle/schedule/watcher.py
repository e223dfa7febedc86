"""The mark that `watch` leaves, by which another process can tell that it was killed."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from treadle.errors import TreadleError
from treadle.process.lock import Lock
from treadle.steps.context import Project


@contextmanager
def watching(project: Project) -> Iterator[None]:
    """The lock stays signed unless the block ends in good order."""
    for _ in range(10):  # `health` holds it for an instant
        if lock := Lock.try_take(_file(project)):
            break
        time.sleep(0.03)
    else:
        raise TreadleError(f"{_file(project).read_text()} is already watching this repository", "one is enough")
    with lock:
        lock.sign(f"`treadle watch` (pid {os.getpid()}, since {time.strftime('%Y-%m-%d %H:%M:%S')})")
        yield
        lock.sign("")


def dead_watcher(project: Project, *, forget: bool = False) -> str:
    """Which `watch` died, if one did."""
    file = _file(project)
    if not file.exists() or not (lock := Lock.try_take(file)):
        return ""
    with lock:
        signature = file.read_text()
        if forget:
            lock.sign("")
    return signature


def _file(project: Project) -> Path:
    return project.state / "locks/watch"
