"""A trusted program that stays alive and answers one request at a time, which spares starting it for each."""

import os
import select
import subprocess
import tempfile
import threading
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from treadle.errors import TreadleError

_PATIENCE = 600


class Ended(Exception):
    """The program exited instead of answering. The argument is what it said."""


class Conversation:
    """It is started when first asked, and again after a failure. It ends when its stdin closes, however we end."""

    def __init__(self, argv: Sequence[str], cwd: Path, env: Mapping[str, str]) -> None:
        self.folder = cwd
        self._launch = argv, cwd, env
        self._turn = threading.Lock()
        self._speaker: Speaker | None = None

    @contextmanager
    def turn(self) -> Iterator["Speaker"]:
        with self._turn:
            speaker, self._speaker = self._speaker or Speaker(*self._launch), None
            yield speaker
            self._speaker = speaker  # after an error, an answer may be half read


class Speaker:
    def __init__(self, argv: Sequence[str], cwd: Path, env: Mapping[str, str]) -> None:
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        pipe = subprocess.PIPE
        try:
            process = subprocess.Popen(
                argv, bufsize=0, cwd=cwd, env=env, stdin=pipe, stdout=pipe, stderr=self._errors, start_new_session=True
            )
        except OSError as error:
            raise TreadleError(f"cannot start {argv[0]}: {error}", "install it, or put it on PATH") from None
        assert process.stdin and process.stdout
        self._input, self._output = process.stdin.fileno(), process.stdout.fileno()
        self._poll = select.poll()
        self._poll.register(self._output, select.POLLIN)
        self._unread = bytearray()
        weakref.finalize(self, _end, process, self._errors)

    def say(self, request: bytes) -> None:
        with suppress(BrokenPipeError):  # reading will say why
            rest = memoryview(request)
            while rest:
                rest = rest[os.write(self._input, rest) :]

    def line(self) -> bytes:
        while (end := self._unread.find(b"\n")) < 0:
            self._read_more()
        return self.exactly(end + 1)[:-1]

    def exactly(self, size: int) -> bytes:
        while len(self._unread) < size:
            self._read_more()
        answer = bytes(self._unread[:size])
        del self._unread[:size]
        return answer

    def _read_more(self) -> None:
        if not any(self._poll.poll(1000) for _ in range(_PATIENCE)):  # so that a sleep counts as one second
            raise Ended(f"it did not answer within {_PATIENCE} seconds")
        if not (chunk := os.read(self._output, 2**16)):
            self._errors.seek(0)
            raise Ended(self._errors.read()[-4000:].decode(errors="replace"))
        self._unread += chunk


def _end(process: "subprocess.Popen[bytes]", errors: IO[bytes]) -> None:
    for stream in filter(None, (process.stdin, process.stdout, errors)):
        stream.close()
    process.terminate()
    process.wait()
