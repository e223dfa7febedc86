"""Holding a process's output in bounded memory and bounded files."""

from collections.abc import Callable
from pathlib import Path
from types import TracebackType
from typing import Self

from treadle.process.secrets import Mask

LOG_HALF = 2 * 2**20
MAX_LINE = 8 * 2**20
_STUB = 2**16
_LONGEST_SECRET = 4096


class Tail:
    """The last `size` bytes of a stream."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._held = bytearray()
        self.total = 0

    def write(self, chunk: bytes | memoryview) -> None:
        self._held += memoryview(chunk)[-self._size :]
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
        start = chunk[: self._room]
        self._room -= len(start)
        self._tail.write(memoryview(chunk)[len(start) :])
        if not start:
            return
        lines, newline, self._unfinished = (self._unfinished + start).rpartition(b"\n")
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
    """Cuts a stream into lines. Of one that reaches MAX_LINE, only the start is passed on."""

    def __init__(self, on_line: Callable[[bytes], None]) -> None:
        self._on_line = on_line
        self._unfinished = bytearray()
        self._too_long = False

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
            self._too_long = False
            self._on_line(line)

    def _extend(self, piece: bytes) -> None:
        if not self._too_long:
            self._unfinished += piece
        if len(self._unfinished) >= MAX_LINE:
            self._too_long = True
            del self._unfinished[_STUB:]
