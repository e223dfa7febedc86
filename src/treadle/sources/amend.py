"""Changing one task's contract in the file where it is written."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from treadle.errors import TreadleError
from treadle.sources.file import TaskFile

_KEYS = ("check", "scope", "allow")


def amend(root: Path, path: str, task_id: str, fields: Mapping[str, Sequence[str]]) -> bytes:
    """The content of the file at `path` (`Task.file`) with the task's own `check`, `scope` or `allow` replaced.

    No values remove a key. Nothing else is disturbed, and nothing is written.
    """
    if other := next((key for key in fields if key not in _KEYS), None):
        raise TreadleError(f"`{other}` cannot be amended", "change it by hand", file=path)
    if not path:
        raise TreadleError(f"`{task_id}` is written in no file", "queue it again with `treadle add --check --scope`")
    amendment = {key: [value.strip() for value in values if value.strip()] for key, values in fields.items()}
    return TaskFile(root, path).amended(task_id, amendment)
