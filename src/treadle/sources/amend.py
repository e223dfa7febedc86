"""Changing one task's contract in the file where it is written."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from treadle import config
from treadle.errors import TreadleError
from treadle.model.task import Task
from treadle.sources import document
from treadle.sources.base import Reading, is_handed_out_for
from treadle.sources.file import Format, TaskFile
from treadle.sources.located import Located, rewritten
from treadle.sources.records import Record
from treadle.text import read_text

_KEYS = ("check", "scope", "allow")


def amend(root: Path, path: str, task_id: str, fields: Mapping[str, Sequence[str]]) -> bytes:
    """Give the content of the file at `path` (`Task.file`) with the task's own `check`, `scope` or `allow` replaced.

    No values remove a key. Nothing else is disturbed, and nothing is written.
    """
    if other := next((key for key in fields if key not in _KEYS), None):
        raise TreadleError(f"`{other}` cannot be amended", "change it by hand", file=path)
    if not path:
        raise TreadleError(f"`{task_id}` is written in no file", "queue it again with `treadle add --check --scope`")
    amendment = {key: [value.strip() for value in values if value.strip()] for key, values in fields.items()}
    at = Located.of(root, path)
    text = read_text(at.path, at.name)
    form = TaskFile(root, path).format()
    if _is_own_file(root, form, text, at, task_id):
        text = document.amend(text, at.name, amendment)
        task = Record(document.read(text, at.name).fields, at.name, 1).entry_as(task_id).task
    else:
        _task_in(form.read(text, at.name), task_id, at.name)
        text = form.amend(text, at.name, task_id, amendment)
        task = _task_in(form.read(text, at.name), task_id, at.name)
    for key, values in amendment.items():
        if not set(values) <= set(getattr(task, key)):
            raise TreadleError(f"that `{key}` cannot be written in this file", "write it in by hand", file=at.name)
    return rewritten(at.path.read_bytes(), at.name, lambda _: text)


def _is_own_file(root: Path, form: Format, text: str, at: Located, task_id: str) -> bool:
    """Tell whether the file is one task of a folder. Its path alone cannot say, and it may have boxes."""
    is_item = is_whole = False
    if at.path.suffix.lower() in (".md", ".markdown"):
        with suppress(TreadleError):
            name = Record(document.read(text, at.name).fields, at.name, 1).name()
            is_whole = is_handed_out_for(task_id, name)
            is_item = is_whole and any(entry.task.id == task_id for entry in form.read(text, at.name).entries)
    if is_item:  # fix-login.md has a box "Fix login"
        named = (config.load_loop(root, name).tasks for name in config.loop_names(root))
        return not any(isinstance(path, str) and Located.of(root, path) == at for path in named)
    return is_whole


def _task_in(reading: Reading, task_id: str, file: str) -> Task:
    if task := next((entry.task for entry in reading.entries if entry.task.id == task_id), None):
        return task
    raise TreadleError(f"no task here has the id `{task_id}`", "`treadle tasks` lists the ids", file=file)
