"""A folder of Markdown files, each of which is one task."""

import os
import re
import zlib
from collections.abc import Collection
from pathlib import Path

from treadle.errors import TreadleError
from treadle.model.task import Condition
from treadle.sources import document
from treadle.sources.base import MAX_TASKS, NoTasks, Reading, too_many
from treadle.sources.json_tasks import plain_node, value_in
from treadle.sources.located import Located, rewritten, stamp_of
from treadle.sources.nesting import Node, reading_of
from treadle.sources.records import Record
from treadle.text import MAX_FILE_BYTES, read_text, tail_of

_NO_TASKS = ("readme", "index", "template", "templates", "agents", "claude", "gemini", "node_modules")
_SHELVES = {
    **dict.fromkeys(("done", "completed", "closed"), "done"),
    **dict.fromkeys(("archive", "archived", "drafts"), "skipped"),
}


class TaskFolder:
    file_for_each_task = True

    def __init__(self, root: Path, path: str) -> None:
        self._root = root
        self.at = Located.of(root, path)
        self._prefix = f"{self.at.name}/"

    def stamp(self) -> str:
        if not self.at.path.is_dir():
            return "missing"
        stamps = [f"{name} {stamp_of(os.path.join(self._root, name))}" for name in self._names()]
        return f"{self._prefix} {len(stamps)} {zlib.crc32(os.fsencode(' '.join(stamps)))}"

    def read(self) -> Reading:
        nodes, warnings = self._nodes()
        return reading_of(nodes, self.at.name, warnings)

    def files(self) -> list[str]:
        return self._names() if self.at.inside else []

    def owns(self, path: str) -> bool:
        return path.startswith(self._prefix) and _is_task(path.removeprefix(self._prefix))

    def documents(self) -> list[str]:
        return [self.at.name] if self.at.inside else []

    def tick(self, path: str, content: bytes, ids: Collection[str]) -> bytes:
        def ticked(text: str) -> str:
            record = Record(self._fields(path, text), path, 1)
            return document.tick(text, path) if record.state() != "done" and self._is_among(record, ids) else text

        try:
            return rewritten(content, path, ticked)
        except TreadleError:  # a person has had it run although it cannot be read
            return content

    def open_titles(self, path: str, text: str) -> set[str]:
        entry = Record(self._fields(path, text), path, 1).entry_as("")
        return set() if entry.state == "done" else {entry.task.title}

    def _is_among(self, record: Record, ids: Collection[str]) -> bool:
        if record.name() in ids:
            return True
        # Its id may have been given a suffix, which only the whole folder can tell.
        return any(entry.task.file == record.file and entry.task.id in ids for entry in self.read().entries)

    def _nodes(self) -> tuple[list[Node], list[str]]:
        if self.at.path == self._root:
            fix = "name a task file, or a folder that holds only tasks"
            raise TreadleError("the whole repository cannot be a folder of tasks", fix)
        names = self._names()
        if len(names) > MAX_TASKS:
            raise too_many(self.at.name)
        nodes: list[Node] = []
        warnings: list[str] = []
        errors: list[TreadleError] = []
        for name in names:
            try:
                nodes += self._node(name, warnings)
            except TreadleError as error:
                errors.append(error)
                nodes.append(self._stand_in(name, error))
                warnings.append(f"{name}:{error.line or 1}: {error.message}, so this task waits; {error.fix}")
        if not nodes:
            fix = "write each task in a file of its own there, such as fix-login.md; or correct the path"
            raise NoTasks("there is no Markdown file of a task in this folder", fix, file=self.at.name)
        if len(errors) == len(nodes):
            raise errors[0]
        by_id = {node.record.name().casefold(): node for node in reversed(nodes)}
        for node in nodes:
            node.put_under(by_id.get(str(node.at).casefold()) if node.at else None)
        return nodes, warnings

    def _node(self, name: str, warnings: list[str]) -> list[Node]:
        """Read one file's task, if it has one."""
        text = read_text(self._root / name, name)
        if not text.strip():
            warnings.append(f"{name}:1: this file is empty, so it is no task")
            return []
        fields, read = self._fields(name, text), document.read(text, name)
        node = plain_node(fields, name, 1, value_in(fields, "parent", "parent_task_id"), read.conditions)
        node.is_listed = True  # a parent's file has work and criteria of its own
        node.record.entry_as("")  # which refuses a bad value
        warnings += read.warnings
        return [node]

    def _stand_in(self, name: str, error: TreadleError) -> Node:
        """Make a task that waits for a person in place of a file that cannot be read. Others may come after it."""
        why = f"{name}:{error.line or 1} cannot be read: {error.message}"
        own_id = document.id_in_spite_of_faults(tail_of(self._root / name, MAX_FILE_BYTES), name)
        fields = {"id": own_id, "title": Path(name).stem, "status": self._shelf(name) or "needs_human"}
        unclear = Condition(error.line or 1, error.message, "unclear", fix=error.fix)
        return Node(Record(fields, name, 1, [unclear]), is_listed=True, why=f"{why}; {error.fix}")

    def _fields(self, name: str, text: str) -> dict[str, object]:
        fields, shelf = document.read(text, name).fields, self._shelf(name)
        return {**fields, "status": shelf} if shelf and Record(fields, name, 1).state() != "done" else fields

    def _shelf(self, name: str) -> str | None:
        """Give the state that the file's folder stands for. Some people finish a task by moving it to done/."""
        folders = name.removeprefix(self._prefix).lower().split("/")[:-1]
        return next((_SHELVES[folder] for folder in folders if folder in _SHELVES), None)

    def _names(self) -> list[str]:
        names: list[str] = []
        for folder, folders, files in os.walk(self.at.path) if self.at.path != self._root else ():
            folders[:] = filter(_may_hold_tasks, folders)
            within = os.path.relpath(folder, self.at.path)
            prefix = self._prefix if within == "." else f"{self._prefix}{within}/"
            names += (prefix + file for file in files if _is_task(file))
        return sorted(names, key=as_numbered)


def as_numbered(name: str) -> tuple[list[str], str]:
    """Make a sort key that puts task-2 before task-10."""
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", name.casefold())], name


def _is_task(path: str) -> bool:
    stem, suffix = os.path.splitext(path)
    return suffix.lower() in (".md", ".markdown") and all(map(_may_hold_tasks, stem.split("/")))


def _may_hold_tasks(name: str) -> bool:
    return not name.startswith((".", "_")) and name.lower() not in _NO_TASKS
