"""Keeping the user's other workspaces idle while one measures. All their projects share the machine, and this lock."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from treadle.config.user import cache_folder
from treadle.errors import Halted
from treadle.process.lock import Lock


@contextmanager
def machine(halt: Callable[[], bool], *, alone: bool, queues: bool = True) -> Iterator[None]:
    """Use the machine beside others, or alone. While one waits to be alone, no other starts anything new."""
    if "TREADLE_WORKSPACE" in os.environ:  # started by an agent or a check, whose own turn this is
        yield
        return
    with _wait_for("machine-queue", halt, shared=False) if queues else nullcontext():
        lock = _wait_for("machine", halt, shared=not alone)
    with lock:
        yield


def _wait_for(name: str, halt: Callable[[], bool], *, shared: bool) -> Lock:
    while not (lock := Lock.try_take(cache_folder() / name, patience=0.1, shared=shared)):
        if halt():
            raise Halted
    return lock
