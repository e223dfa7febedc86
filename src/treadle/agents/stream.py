"""Clients that print one JSON event a line."""

import json
import shutil
import time
from abc import abstractmethod
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from treadle.agents.base import STREAMING_IDLE, ProcessAgent, Reader, Request
from treadle.agents.prices import Tally
from treadle.agents.refusals import refusal
from treadle.model.attempt import Call, Trouble, Usage, Window
from treadle.process.output import Lines
from treadle.text import one_line

Event = dict[str, Any]

# What reading an event of another shape than expected can raise.
_MISSHAPEN = (ValueError, LookupError, TypeError, AttributeError, RecursionError, msgspec.ValidationError)
_SUBJECTS = ("file_path", "filePath", "command", "pattern", "url", "path", "dir_path", "query")
_LOOK_EVERY = 0.25


class Client(ProcessAgent):
    default_idle = STREAMING_IDLE
    program: str
    package: str
    login: str  # how a person logs in
    reports_windows = False  # how full its subscription is
    paying_keys: tuple[str, ...] = ()  # variables with which it pays by the token, and so has no subscription

    def problem(self, root: Path) -> Trouble | None:
        if shutil.which(self.program):
            return None
        return Trouble("setup", f"the agent `{self.program}` is not on PATH", f"run `npm install -g {self.package}`")

    def chosen(self) -> list[str]:
        """The loop's model and arguments."""
        return [*(("--model", self.spec.model) if self.spec.model else ()), *self.spec.args]


class EventReader(Reader):
    """A subclass reads each event into these attributes."""

    unread: tuple[bytes, ...] = ()  # how events begin that tell us nothing, and may hold a whole file

    def __init__(self, client: Client, request: Request) -> None:
        self.client = client
        self.request = request
        self.doing = request.watcher.doing
        self.text = ""
        self.error = ""
        self.trouble: Trouble | None = None  # what the API last refused with, until a reply gets through
        self.denials: list[str] = []
        self.tally = Tally()
        self.usage = Usage()
        self.windows: dict[str, Window] = {}
        self.session: SessionFile | None = None
        self._lines = Lines(self._read_line)
        self._unreadable = ""
        self._understood = False

    @abstractmethod
    def read_event(self, event: Event) -> bool:
        """Take in one event.

        False for a kind of event that is not known. One whose shape is not as expected may raise.
        """

    def refused(self, words: str, status: int | None = None) -> None:
        """Note what the client itself reports as an error. It is never for the model's prose or a tool's output."""
        self.trouble = refusal(self.client.program, self.client.login, words, status)
        self.hopeless |= self.trouble is not None and self.trouble.kind == "setup"

    def succeed(self) -> None:
        self.finished, self.error, self.trouble = True, "", None

    def fail(self, words: str) -> None:
        self.finished, self.error = True, one_line(words, 600) or "it gave no reason"

    def charge(self, usage: Usage | None = None) -> None:
        """Report the tally, or the client's own total."""
        self.usage = msgspec.convert(msgspec.to_builtins(usage or self.tally.usage()), Usage)  # a wrong type raises
        self.request.watcher.spent(self.usage)

    def fill(self, name: str, percent: float, resets_at: float | None, *, of_this_model: bool = False) -> None:
        """Report how full one window of the subscription is."""
        model = (self.client.spec.model or "") if of_this_model else None
        given = {"name": name, "percent": percent, "resets_at": resets_at, "model": model}
        if self.windows.get(name) != (window := msgspec.convert(given, Window)):  # a wrong type raises
            self.windows[name] = window
            self.request.watcher.filled((window,))

    def write(self, chunk: bytes) -> None:
        self._lines.write(chunk)

    def poll(self) -> None:
        if self.session:
            self.session.look()

    def close_session(self) -> None:
        if session := self.session:
            self.session = None
            session.catch_up()

    def conclude(self, exit_code: int, stderr: str) -> Call:
        self._lines.flush()
        self.close_session()
        if not self._understood and exit_code and not self.trouble:
            self.refused(stderr[-600:])
        error = self.error or ("" if self.finished else self._why_unfinished(exit_code, stderr))
        denials, windows = tuple(self.denials), tuple(self.windows.values())
        return Call(self.text, error=error, trouble=self.trouble, denials=denials, usage=self.usage, windows=windows)

    def _why_unfinished(self, exit_code: int, stderr: str) -> str:
        if self._unreadable:
            return f"its output cannot be read, perhaps because the client is newer: {self._unreadable}"
        if not self._understood:
            return f"it exited {exit_code} and printed no event: {one_line(stderr[-600:], 600)}"
        # The gates can judge half a change, but nothing can judge half an answer.
        return f"it exited {exit_code} before its final event" if self.request.read_only else ""

    def _read_line(self, line: bytes) -> None:
        if not line.lstrip().startswith(b"{"):
            return
        with suppress(*_MISSHAPEN):
            if line.startswith(self.unread) or self.read_event(_decoded(line)):
                self._understood = True
                return
        self._unreadable = one_line(line[:400].decode(errors="replace"))


class SessionFile:
    """A client's own record of the conversation, which has each reply's tokens long before its output does.

    No client promises its format, so whatever cannot be read there is passed over.
    """

    def __init__(self, folder: Path, pattern: str, on_record: Callable[[Event], None]) -> None:
        self._folder = folder
        self._pattern = pattern
        self._on_record = on_record
        self._lines = Lines(self._read_line)
        self._path: Path | None = None
        self._offset = 0
        self._next_look = 0.0

    def look(self) -> None:
        if time.monotonic() >= self._next_look:
            self.catch_up()
            self._next_look = time.monotonic() + _LOOK_EVERY

    def catch_up(self) -> None:
        with suppress(OSError, ValueError):
            self._path = self._path or next(self._folder.glob(self._pattern), None)
            if self._path:
                with self._path.open("rb") as file:
                    file.seek(self._offset)
                    while chunk := file.read(2**18):
                        self._offset += len(chunk)
                        self._lines.write(chunk)

    def _read_line(self, line: bytes) -> None:
        with suppress(*_MISSHAPEN):
            self._on_record(json.loads(line))


def describe(tool: str, arguments: Mapping[str, Any]) -> str:
    subject = next((arguments[key] for key in _SUBJECTS if key in arguments), "")
    return one_line(f"{tool} {subject}", 300)


def _decoded(line: bytes) -> Any:
    """Decode one line of JSON.

    msgspec needs a fraction of the memory, but refuses the half emoji that a client leaves where it cuts text.
    """
    try:
        return msgspec.json.decode(line)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return json.loads(line.decode(errors="replace"))
