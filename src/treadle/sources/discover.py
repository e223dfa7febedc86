"""The task files that a repository already has."""

from pathlib import Path

from treadle.errors import TreadleError
from treadle.sources.file import TaskFile

_NAMES = ("todo.md", "tasks.md", "backlog.md", "plan.md", "tasks.json")


def find_task_files(root: Path) -> list[str]:
    """Those that can be read and have an open task, likeliest first."""
    present = {path.name.lower(): path.name for path in root.iterdir()}
    return [present[name] for name in _NAMES if name in present and _has_open_task(root, present[name])]


def _has_open_task(root: Path, path: str) -> bool:
    try:
        return any(entry.state == "pending" for entry in TaskFile(root, path).read().entries)
    except TreadleError:
        return False
