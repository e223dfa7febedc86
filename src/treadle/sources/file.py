"""One task file in the user's checkout, in the format that its name says."""

import os
from codecs import BOM_UTF8
from collections.abc import Collection
from importlib import import_module
from pathlib import Path
from typing import Protocol, cast

from treadle.errors import TreadleError
from treadle.sources.base import Reading, Source
from treadle.sources.edits import Amendment
from treadle.text import decode, read_text

_FORMATS = {".md": "markdown", ".markdown": "markdown", ".txt": "markdown", "": "markdown", ".json": "plain_json"}


class Format(Protocol):
    def read(self, text: str, file: str) -> Reading: ...

    def tick(self, text: str, file: str, ids: Collection[str]) -> str: ...

    def amend(self, text: str, file: str, task: str, amendment: Amendment) -> str: ...


def open_path(root: Path, path: str) -> Source:
    return TaskFile(root, path)


class TaskFile:
    def __init__(self, root: Path, path: str) -> None:
        self._path = (root / Path(path).expanduser()).resolve()
        self._inside = self._path.is_relative_to(root)
        self._name = str(self._path.relative_to(root) if self._inside else self._path)

    def stamp(self) -> str:
        try:
            stat = os.stat(self._path)
        except OSError:
            return "missing"
        return f"{self._name} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"

    def read(self) -> Reading:
        return self._format().read(read_text(self._path, self._name), self._name)

    def files(self) -> list[str]:
        return [self._name] if self._inside else []

    def owns(self, path: str) -> bool:
        return path == self._name

    def documents(self) -> list[str]:
        return self.files()

    def tick(self, path: str, content: bytes, ids: Collection[str]) -> bytes:
        ticked = self._format().tick(decode(content, path), path, ids).encode()
        return BOM_UTF8 + ticked if content.startswith(BOM_UTF8) else ticked

    def amended(self, task: str, amendment: Amendment) -> bytes:
        """The file's content with this task's contract changed, once that is seen to read back as it was given."""
        text, name, form = read_text(self._path, self._name), self._name, self._format()
        if all(entry.task.id != task for entry in form.read(text, name).entries):
            raise TreadleError(f"no task here has the id `{task}`", "`treadle tasks` lists the ids", file=name)
        text = form.amend(text, name, task, amendment)
        now = next((entry.task for entry in form.read(text, name).entries if entry.task.id == task), None)
        for key, values in amendment.items():
            if not set(values) <= set(getattr(now, key, ())):
                fix = "give each value on one line; put a longer command in a script"
                raise TreadleError(f"this file cannot hold that `{key}` for `{task}`", fix, file=name)
        return (BOM_UTF8 if self._path.read_bytes().startswith(BOM_UTF8) else b"") + text.encode()

    def _format(self) -> Format:
        module = _FORMATS.get(self._path.suffix.lower())
        if not module:
            fix = "use a Markdown checklist (.md) or JSON (.json)"
            raise TreadleError(f"tasks cannot be read from a {self._path.suffix} file", fix, file=self._name)
        return cast(Format, import_module(f"treadle.sources.{module}"))
