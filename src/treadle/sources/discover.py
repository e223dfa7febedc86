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
    *(".taskmaster/tasks/tasks.json", "tasks/tasks.json", ".beads/issues.jsonl"),
    *(f"{name}.{kind}" for name in ("tasks", "todo", "backlog") for kind in ("json", "jsonl", "csv", "tsv")),
    *("backlog.md", "plan.md", "implementation_plan.md", "tasks/todo.md", "docs/todo.md", "docs/tasks.md"),
)
_FOLDERS = ("backlog/tasks", ".backlog/tasks", "tasks", "todo", "todos")


def find_task_files(root: Path) -> list[str]:
    """Those that can be read and have an open task, likeliest first."""
    files = [path for pattern in _FILES for path in _matching(root, pattern) if (root / path).is_file()]
    folders = [f"{path}/" for pattern in _FOLDERS for path in _matching(root, pattern) if (root / path).is_dir()]
    return [path for path in (*files, *folders) if _has_open_task(root, path)]


def _matching(root: Path, pattern: str) -> list[str]:
    paths = [""]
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
    try:
        tasks = [entry.task for entry in open_path(root, path).read().entries if entry.state == "pending"]
        if not path.endswith("/"):
            return bool(tasks)
        # Any Markdown file reads as a task, so a folder must show that it means its files so.
        return any(task.check or _has_status(root, task.file) for task in tasks)
    except TreadleError:
        return False


def _has_status(root: Path, file: str) -> bool:
    return "status" in document.read(read_text(root / file, file), file).fields
