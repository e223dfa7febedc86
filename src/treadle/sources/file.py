"""Tasks at a path in the user's checkout: one file, in the format that its name says, or a folder."""

import os
from collections.abc import Collection
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import Protocol, cast

from msgspec.structs import replace

from treadle.errors import TreadleError
from treadle.model.task import Task
from treadle.sources.base import Reading, Source
from treadle.sources.edits import Amendment
from treadle.sources.located import Located, rewritten, stamp_of
from treadle.text import read_text

# Modules are named, not imported, so that a command loads only the format that it reads.
_FORMATS = {
    **dict.fromkeys((".md", ".markdown", ".txt", ""), "markdown"),
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
    **dict.fromkeys((".csv", ".tsv"), "table"),
}
_TOOL_FILES = {".beads": "issues.jsonl", ".taskmaster": "tasks/tasks.json"}
_SPECS = ("spec.md", "requirements.md", "bugfix.md", "proposal.md", "plan.md", "design.md")
_SPEC_FOLDERS = ("contracts", "checklists", "specs")


class Format(Protocol):
    def read(self, text: str, file: str) -> Reading: ...

    def tick(self, text: str, file: str, ids: Collection[str]) -> str: ...

    def amend(self, text: str, file: str, task: str, amendment: Amendment) -> str: ...

    def append(self, text: str, file: str, task: Task) -> str:
        """Give the text with one more task, written like those before it. The text may be empty."""


def open_path(root: Path, path: str) -> Source:
    """Open a task file or a folder. A spec's folder, or a tool's, stands for the task file in it."""
    at = Located.of(root, path).path
    if not (at.is_dir() or path.endswith("/")):
        return TaskFile(root, path)
    if at.name in _TOOL_FILES or (at / "tasks.md").is_file():
        return TaskFile(root, os.path.join(path, _TOOL_FILES.get(at.name, "tasks.md")))
    from treadle.sources.folder import TaskFolder

    return TaskFolder(root, path)


class TaskFile:
    def __init__(self, root: Path, path: str) -> None:
        self._root = root
        self.at = Located.of(root, path)
        self._path, self._name, self._inside = self.at

    def stamp(self) -> str:
        others = self._specs()
        if self._path.suffix.lower() == ".json":
            others.append(stamp_of(self._task_master_state()))
        return " ".join([self._name, stamp_of(self._path), *others])

    def read(self) -> Reading:
        reading = self.format().read(read_text(self._path, self._name), self._name)
        if not (specs := self._specs()):
            return reading
        # A plan's tasks are a line or two each, and lean on the documents beside them.
        pointer = f"The specification is in {', '.join(specs)}."
        tasks = (replace(entry.task, body=f"{entry.task.body}\n\n{pointer}".lstrip()) for entry in reading.entries)
        return reading._replace(entries=[replace(e, task=task) for e, task in zip(reading.entries, tasks, strict=True)])

    def files(self) -> list[str]:
        return [self._name] if self._inside else []

    def owns(self, path: str) -> bool:
        return path == self._name

    def documents(self) -> list[str]:
        if not self._specs():
            return self.files()
        beside = (path for path in self._path.parent.iterdir() if path.suffix == ".md" or path.name in _SPEC_FOLDERS)
        return sorted({self._name, *(str(path.relative_to(self._root)) for path in beside)})

    def tick(self, path: str, content: bytes, ids: Collection[str]) -> bytes:
        return rewritten(content, path, lambda text: self.format().tick(text, path, ids))

    def open_titles(self, path: str, text: str) -> set[str]:
        """Give those of the tasks that one version of the file does not mark done."""
        reading = self.format().read(text, path)
        return {e.task.title for e in chain(reading.entries, *reading.steps.values()) if e.state != "done"}

    def format(self) -> Format:
        suffix = self._path.suffix.lower()
        if suffix == ".json":
            from treadle.sources.json_file import JsonFile

            return JsonFile(self._task_master_state())
        if suffix not in _FORMATS:
            fix = "use a Markdown checklist (.md), .json, .jsonl, .csv, or a folder of Markdown files"
            raise TreadleError(f"tasks cannot be read from a {self._path.suffix} file", fix, file=self._name)
        return cast(Format, import_module(f"treadle.sources.{_FORMATS[suffix]}"))

    def _task_master_state(self) -> Path:
        folder = next((folder for folder in self._path.parents if folder.name == ".taskmaster"), None)
        return (folder or self._root / ".taskmaster") / "state.json"

    def _specs(self) -> list[str]:
        """Give the documents that make this file's folder a spec folder."""
        folder = os.path.dirname(self._name)
        if not (self._inside and folder and self._path.name.lower() == "tasks.md"):
            return []
        return [f"{folder}/{name}" for name in _SPECS if (self._path.parent / name).is_file()]
