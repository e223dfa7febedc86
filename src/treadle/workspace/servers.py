"""Noticing another workspace's server while a check runs: it may have answered in the place of the check's own."""

import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice, takewhile
from pathlib import Path

import psutil

from treadle.errors import Halted
from treadle.model.attempt import CheckRun
from treadle.process.lock import Lock
from treadle.text import tail_of
from treadle.workspace.slot import Slot

Check = Callable[[Callable[[], bool]], CheckRun]

_FIRST_RANDOM_PORT = 32768
_LOOK_EVERY = 0.05
_LONGEST_SCRIPT = 2**16


def run_apart(slot: Slot, check: Check, halt: Callable[[], bool]) -> CheckRun:
    """Run a check until no other workspace can have answered it. It must call its argument as it runs."""
    run, suspects = _watched(slot, check, halt)
    if not suspects:
        return run
    # Further tries take turns, or two checks could keep each other in doubt for ever.
    while not (turn := Lock.try_take(slot.pool.slots.with_name(".turn"))):
        _pause(halt)
    with turn:
        while suspects:
            neighbours = _Neighbours(slot)
            while suspects & neighbours.look():
                _pause(halt)
            run, seen = _watched(slot, check, halt)
            suspects &= seen
    return run


def _watched(slot: Slot, check: Check, halt: Callable[[], bool]) -> tuple[CheckRun, set[int]]:
    neighbours = _Neighbours(slot)
    neighbours.look()
    run = check(partial(neighbours.watch, halt))
    neighbours.look()
    return run, neighbours.seen


def _pause(halt: Callable[[], bool]) -> None:
    if halt():
        raise Halted
    time.sleep(_LOOK_EVERY)


class _Neighbours:
    """The ports on which other workspaces listen, and that this one could be using too."""

    def __init__(self, slot: Slot) -> None:
        self.seen: set[int] = set()
        self._folder = str(slot.folder)
        self._slot = slot
        self._sockets: set[str] | None = None
        self._ports: set[int] = set()
        self._next_look = 0.0

    def watch(self, halt: Callable[[], bool]) -> bool:
        if time.monotonic() >= self._next_look:
            self.look()
        return halt()

    def look(self) -> set[int]:
        """Find the servers that are open now.

        Finding their owners is slow, so that waits until a socket has come or gone.
        """
        started, sockets = time.monotonic(), _listening_sockets()
        if sockets is None or sockets != self._sockets:
            self._sockets, self._ports = sockets, set(self._shared_ports())
            self.seen |= self._ports
        self._next_look = time.monotonic() + max(_LOOK_EVERY, 2 * (time.monotonic() - started))
        return self._ports

    def _shared_ports(self) -> Iterator[int]:
        for pid in psutil.pids():
            with suppress(psutil.Error, OSError, SystemError):  # psutil raises the last now and then on macOS
                variables = (process := psutil.Process(pid)).environ()
                if not self._is_a_neighbours(variables.get("TREADLE_FOLDER", self._folder)):
                    continue
                for port in {each.laddr.port for each in process.net_connections("tcp") if each.status == "LISTEN"}:
                    if str(port) != variables.get("TREADLE_PORT") and self._is_fixed(port, process):
                        yield port

    def _is_a_neighbours(self, folder: str) -> bool:
        return folder != self._folder and Path(folder).parents[3:4] == Path(self._folder).parents[3:4]

    def _is_fixed(self, port: int, process: psutil.Process) -> bool:
        """Whether this port is written somewhere. One that the system picked is known only to whoever asked for it."""
        if port < _FIRST_RANDOM_PORT:
            return True
        words = [word for each in (process, *process.parents()[:3]) for word in each.cmdline()]
        scripts = [tail_of(Path(word), _LONGEST_SCRIPT) for word in words if os.path.isfile(word)]
        text = " ".join([*words, *scripts, *process.environ().values()])
        return bool(re.search(rf"(?<!\d){port}(?!\d)", text)) or self._slot.mentions(str(port))


def _listening_sockets() -> set[str] | None:
    """Find the inodes of listening sockets, which Linux lists before all connections. None on other systems."""
    tables = [table for table in ("/proc/net/tcp", "/proc/net/tcp6") if os.path.exists(table)]
    found = set()
    for table in tables:
        with open(table) as lines:
            found |= {row[9] for row in takewhile(lambda row: row[3] == "0A", map(str.split, islice(lines, 1, None)))}
    return found if tables else None
