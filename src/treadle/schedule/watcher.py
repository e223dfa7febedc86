"""The mark that `watch` leaves, by which another process can tell that it was killed."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from treadle.errors import TreadleError
from treadle.process import own_code
from treadle.process.lock import Lock


@contextmanager
def watching(state: Path) -> Iterator[None]:
    """Hold the watcher's lock.

    The lock stays signed unless the block ends in good order. `state` is a project's folder, or the user's.
    """
    own_code.remember()
    if not (lock := Lock.try_take(_file(state), patience=0.3)):  # `health` holds it for an instant
        raise TreadleError(f"{_file(state).read_text()} is already watching", "one is enough")
    with lock:
        lock.sign(f"`treadle watch` (pid {os.getpid()}, since {time.strftime('%Y-%m-%d %H:%M:%S')})")
        yield
        lock.sign("")


def dead_watcher(state: Path, *, forget: bool = False) -> str:
    """Which `watch` died, if one did."""
    file = _file(state)
    if not file.exists() or not (lock := Lock.try_take(file)):
        return ""
    with lock:
        signature = file.read_text()
        if forget:
            lock.sign("")
    return signature


def _file(state: Path) -> Path:
    return state / "locks/watch"
