"""The task files that a repository already has."""

import os
from fnmatch import fnmatchcase
from pathlib import Path

from treadle.errors import TreadleError
from treadle.sources import document
from treadle.sources.file import open_path
from treadle.sources.folder import as_numbered
from treadle.text import read_text

# In any letter case, likeliest first. Among the matches of a `*`, the highest number is taken for the current one.
_FILES = (
    *("todo.md", "tasks.md"),
    *("specs/*/tasks.md", ".specify/specs/*/tasks.md", ".kiro/specs/*/tasks.md", "openspec/changes/*/tasks.md"),
    *(f"{folder}prd.json" for folder in ("", "scripts/ralph/", "ralph/", ".ralph/", "tasks/")),
    *(f"{folder}{name}" for folder in ("", ".ralph/") for name in ("fix_plan.md", "@fix_plan.md")),
    "feature_list.json",
    *(".taskmaster/tasks/tasks.json", "tasks/tasks.json", ".beads/issues.jsonl"),
    *(f"{name}.{kind}" for name in ("tasks", "todo", "backlog") for kind in ("json", "jsonl", "csv", "tsv")),
    *("backlog.md", "plan.md", "implementation_plan.md", "tasks/todo.md", "docs/todo.md", "docs/tasks.md"),
)
_FOLDERS = ("backlog/tasks", ".backlog/tasks", "tasks", "todo", "todos")


def find_task_files(root: Path, folder: str = "") -> tuple[list[str], list[TreadleError]]:
    """Find those that have an open task, likeliest first; and what is wrong with those that cannot be read."""
    files = [path for pattern in _FILES for path in _matching(root, folder, pattern) if (root / path).is_file()]
    folders = [f"{path}/" for name in _FOLDERS for path in _matching(root, folder, name) if (root / path).is_dir()]
    found, unreadable = [], []
    for path in (*files, *folders):
        try:
            if _has_open_task(root, path):
                found.append(path)
        except TreadleError as error:
            if path in files or error.line > 0:  # tasks/ often holds code
                unreadable.append(error)
    return found, unreadable


def _matching(root: Path, start: str, pattern: str) -> list[str]:
    paths = [start]
    for part in pattern.split("/"):
        paths = [
            os.path.join(folder, name)
            for folder in paths
            if os.access(root / folder, os.R_OK) and (root / folder).is_dir()
            for name in sorted(os.listdir(root / folder), key=as_numbered, reverse=True)
            if fnmatchcase(name.lower(), part)
        ]
    return paths


def _has_open_task(root: Path, path: str) -> bool:
    tasks = [entry.task for entry in open_path(root, path).read().entries if entry.state == "pending"]
    if not path.endswith("/"):
        return bool(tasks)
    # Any Markdown file reads as a task, so a folder must show that it means its files so.
    return any(task.check or _has_status(root, task.file) for task in tasks)


def _has_status(root: Path, file: str) -> bool:
    return "status" in document.read(read_text(root / file, file), file).fields
