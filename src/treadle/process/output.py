"""Holding a process's output in bounded memory and bounded files."""

from collections.abc import Callable
from pathlib import Path
from types import TracebackType
from typing import Self

from treadle.process.secrets import Mask

LOG_HALF = 2 * 2**20
MAX_LINE = 16 * 2**20
_LONGEST_SECRET = 4096


class Tail:
    """The last `size` bytes of a stream."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._held = bytearray()
        self.total = 0

    def write(self, chunk: bytes) -> None:
        self._held += chunk
        self.total += len(chunk)
        del self._held[: -self._size]

    def value(self) -> bytes:
        return bytes(self._held)

    def text(self) -> str:
        return self._held.decode(errors="replace")


class Log:
    """A file with the start and the end of a stream, and no secrets. The start is written as it comes."""

    def __init__(self, path: Path, mask: Mask) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._file = path.open("wb", buffering=0)
        self._mask = mask
        self._room = LOG_HALF
        self._unfinished = b""  # a secret may be split between chunks, so whole lines are masked
        self._tail = Tail(LOG_HALF)

    def write(self, chunk: bytes) -> None:
        if self._room <= 0:
            self._tail.write(chunk)
            return
        self._room -= len(chunk)
        lines, newline, self._unfinished = (self._unfinished + chunk).rpartition(b"\n")
        if newline:
            self._file.write(self._mask.data(lines + newline))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        with self._file:
            dropped = self._tail.total - LOG_HALF
            if dropped <= 0:
                self._file.write(self._mask.data(self._unfinished + self._tail.value()))
                return
            # The gap may have cut a secret in two, and half of one is not recognised.
            start, end = self._mask.data(self._unfinished), self._mask.data(self._tail.value())
            dropped += len(start[-_LONGEST_SECRET:]) + _LONGEST_SECRET
            gap = f"\n[{dropped:,} bytes left out]\n".encode()
            self._file.write(start[:-_LONGEST_SECRET] + gap + end[_LONGEST_SECRET:])


class Lines:
    """Cuts a stream into lines. One longer than MAX_LINE is cut short."""

    def __init__(self, on_line: Callable[[bytes], None]) -> None:
        self._on_line = on_line
        self._unfinished = bytearray()

    def write(self, chunk: bytes) -> None:
        *whole, rest = chunk.split(b"\n")
        for piece in whole:
            self._extend(piece)
            self.flush()
        self._extend(rest)

    def flush(self) -> None:
        if self._unfinished:
            line = bytes(self._unfinished)
            self._unfinished.clear()
            self._on_line(line)

    def _extend(self, piece: bytes) -> None:
        self._unfinished += piece[: MAX_LINE - len(self._unfinished)]
