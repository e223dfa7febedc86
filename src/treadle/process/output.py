"""Holding a process's output in bounded memory and bounded files."""

import string
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import TracebackType
from typing import Self

from treadle.process.secrets import Mask
from treadle.text import tail_of

LOG_HALF = 2 * 2**20
MAX_LINE = 8 * 2**20
_STUB = 2**16
_LONGEST_SECRET = 4096
_IN_A_SECRET = (string.ascii_letters + string.digits + "-_+/=").encode()
_RECENT = 2**17
_LIVE = ".live"
_PUBLISH_EVERY = 0.5


def latest_of(log: Path, size: int = _RECENT) -> str:
    """The end of what a process has printed so far."""
    return tail_of(log.with_suffix(_LIVE), size) or tail_of(log, size)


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
    """A file with the start and the end of a stream, and no secrets. The start is written as it comes.

    While the file lags behind, for a line that is not finished or past the start, `latest_of` has a copy of the end.
    """

    def __init__(self, path: Path, mask: Mask) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._file = path.open("wb", buffering=0)
        self._mask = mask
        self._room = LOG_HALF
        self._unfinished = b""  # a secret may be split between chunks, so whole lines are masked
        self._tail = Tail(LOG_HALF)
        self._recent = Tail(_RECENT)
        self._live = path.with_suffix(_LIVE)
        self._publisher: threading.Thread | None = None
        self._over = threading.Event()

    def write(self, chunk: bytes) -> None:
        start = chunk[: self._room]
        self._room -= len(start)
        self._tail.write(memoryview(chunk)[len(start) :])
        self._recent.write(chunk)
        if start:
            lines, newline, self._unfinished = (self._unfinished + start).rpartition(b"\n")
            self._file.write(self._mask.data(lines + newline))
        if not self._publisher and (self._unfinished or self._tail.total):
            self._publisher = threading.Thread(target=self._publish, daemon=True)
            self._publisher.start()

    def _publish(self) -> None:
        published = 0
        while not self._over.wait(_PUBLISH_EVERY):
            if published != (published := self._recent.total):
                # Either end may have cut a secret in two. Dots and bars of progress are none.
                text = self._mask.data(self._recent.value())[_LONGEST_SECRET * (published > _RECENT) :]
                with suppress(OSError):
                    self._live.write_bytes(text.rstrip(_IN_A_SECRET))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self._over.set()
        if self._publisher:
            self._publisher.join()
            self._live.unlink(missing_ok=True)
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
