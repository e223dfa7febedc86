"""A workspace's number and port, which keep its databases and servers apart from the others'."""

import os
import socket
import zlib
from contextlib import suppress
from itertools import count
from pathlib import Path

from treadle.errors import TreadleError
from treadle.process.lock import Lock

_FIRST_PORT, _PORTS = 20_000, 10_000  # below those that the system hands out by itself


def number_of(home: Path) -> int:
    """Give a workspace's number.

    It stays the same from run to run, since `setup` may have named a database after it.
    """
    claims, name = home.parents[1] / ".numbers", f"{home.parent.name}/{home.name}"
    claims.mkdir(exist_ok=True)
    for number in count(1):
        with suppress(FileExistsError):
            (claims / str(number)).symlink_to(name)
        if os.readlink(claims / str(number)) == name:
            return number
    raise AssertionError


def take_port(home: Path, claims: Path) -> tuple[int, Lock]:
    """Reserve a port. No other workspace gets it until the lock is released."""
    start = zlib.crc32(os.fsencode(home))
    for port in (_FIRST_PORT + (start + step) % _PORTS for step in range(_PORTS)):
        if _is_free(port) and (lock := Lock.try_take(claims / str(port))):
            return port, lock
    raise TreadleError("no port is free for TREADLE_PORT", "let Treadle listen on 127.0.0.1")


def _is_free(port: int) -> bool:
    with socket.socket() as probe:
        try:
            probe.bind(("127.0.0.1", port))
        except OSError:
            return False
    return True
