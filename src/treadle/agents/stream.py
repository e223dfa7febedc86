"""Clients that print one JSON event a line."""

import json
import shutil
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

import msgspec

from treadle.agents.base import STREAMING_IDLE, ProcessAgent, Watcher
from treadle.model.attempt import Call, Trouble, Usage
from treadle.process.output import Lines
from treadle.text import one_line


class Client(ProcessAgent):
    default_idle = STREAMING_IDLE
    program: str
    package: str

    def problem(self, root: Path) -> Trouble | None:
        if shutil.which(self.program):
            return None
        return Trouble("setup", f"the agent `{self.program}` is not on PATH", f"run `npm install -g {self.package}`")


class EventReader(ABC):
    """A subclass reads each event into these attributes."""

    def __init__(self, watcher: Watcher) -> None:
        self.watcher = watcher
        self.finished = False
        self.text = ""
        self.error = ""
        self.trouble: Trouble | None = None
        self.denials: list[str] = []
        self.usage = Usage()
        self._lines = Lines(self._read_line)
        self._unreadable = ""
        self._understood = False

    @abstractmethod
    def read_event(self, event: dict[str, Any]) -> bool:
        """False for a kind of event that is not known. One whose shape is not as expected may raise."""

    @property
    def hopeless(self) -> bool:
        return self.trouble is not None and self.trouble.kind == "setup"

    def charge(self, usage: Usage) -> None:
        self.usage = msgspec.convert(msgspec.to_builtins(usage), Usage)  # a figure of the wrong type raises here
        self.watcher.spent(self.usage)

    def write(self, chunk: bytes) -> None:
        self._lines.write(chunk)

    def conclude(self, exit_code: int, stderr: str) -> Call:
        self._lines.flush()
        error = self.error
        if not self.finished and not error:
            if self._unreadable:
                error = f"its output cannot be read, perhaps because the client is newer: {self._unreadable}"
            elif not self._understood:
                error = f"it exited {exit_code} and printed no event: {one_line(stderr, 600)}"
        return Call(self.text, error=error, trouble=self.trouble, denials=tuple(self.denials), usage=self.usage)

    def _read_line(self, line: bytes) -> None:
        if not line.lstrip().startswith(b"{"):
            return
        try:
            if self.read_event(json.loads(line.decode(errors="replace"))):
                self._understood = True
                return
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError, msgspec.ValidationError):
            pass
        self._unreadable = one_line(line[:400].decode(errors="replace"))
