"""Adding tasks to a task file or folder, in its own format. Each is read back, so that text stays text."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple, cast

from msgspec.structs import replace

from treadle.errors import TreadleError
from treadle.model.task import Entry, Task
from treadle.sources import document, markdown
from treadle.sources.base import NoTasks, Reading, ReadOnly, Source
from treadle.sources.edits import with_lines
from treadle.sources.file import Format, TaskFile
from treadle.sources.folder import TaskFolder
from treadle.sources.located import rewritten
from treadle.sources.records import Record
from treadle.sources.rewriting import lines_of_task
from treadle.text import read_text, slug


class Appended(NamedTuple):
    tasks: list[Task]  # as they will be read, each after the one before
    files: dict[str, bytes]  # their new content. Empty where the source has no file that may be written


def is_blank(source: Source) -> bool:
    """Tell whether it is a file or a folder that is missing, or has no task yet. Any other fault of it is raised."""
    if not isinstance(source, TaskFile | TaskFolder):
        return False
    try:
        return not (source.at.path.exists() and source.read().entries)
    except NoTasks:
        return True
    except TreadleError:
        if source.at.path.stat().st_size:
            raise
        return True


def appended(source: Source, tasks: Sequence[Task], heading: str, ordered: bool | None) -> Appended:
    """Make the files' new content, and write nothing. Raises ValueError for a task that would be misread."""
    if isinstance(source, TaskFolder):
        return _to_folder(source, tasks)
    if isinstance(source, TaskFile):
        with suppress(ReadOnly):
            return _to_file(source, tasks, heading, ordered)
    afters = [(), *((task.id,) for task in tasks)]
    return Appended([replace(task, after=after) for task, after in zip(tasks, afters, strict=False)], {})


def _to_file(source: TaskFile, tasks: Sequence[Task], heading: str, ordered: bool | None) -> Appended:
    at, form = source.at, source.format()
    text = read_text(at.path, at.name) if at.path.exists() else ""
    before = Reading([], []) if is_blank(source) else form.read(text, at.name)
    starts = [text]
    # Its last section may be one of finished or shelved tasks, or on another subject.
    if form is cast(Format, markdown):
        gap = [""] if text.strip() else []
        headed = with_lines(text, [*gap, f"## {heading}", ""])
        starts = [headed, text] if "\n## " in f"\n{text}" and not before.ordered else [text, headed]
    try:
        after, made = _after(form, starts[0], at.name, before, tasks, ordered)
    except ValueError:
        after, made = _after(form, starts[-1], at.name, before, tasks, ordered)
    content = at.path.read_bytes() if at.path.exists() else b""
    return Appended(made, {at.name: rewritten(content, at.name, lambda _: after)})


def _after(
    form: Format, text: str, file: str, before: Reading, tasks: Sequence[Task], ordered: bool | None
) -> tuple[str, list[Task]]:
    made: list[Task] = []
    known = [(entry.task.id, entry.state, entry.task.check) for entry in before.entries]
    is_chained = before.ordered if ordered is None else ordered
    for number, task in enumerate(tasks):
        text = form.append(text, file, replace(task, after=(made[-1].id,)) if made and not is_chained else task)
        try:
            entries = form.read(text, file).entries
        except TreadleError as error:
            raise _misread(number, error.message) from None
        if [(entry.task.id, entry.state, entry.task.check) for entry in entries[:-1]] != known:
            raise _misread(number, "it would not be read as one task")
        made.append(_as_meant(entries[-1], task, number))
        known.append((made[-1].id, "pending", made[-1].check))
    return text, made


def _to_folder(source: TaskFolder, tasks: Sequence[Task]) -> Appended:
    at = source.at
    numbers = [found[0] for file in at.path.glob("*.md") if (found := re.match(r"\d{1,9}(?=[-_])", file.name))]
    last, added = max(numbers, key=int, default=""), Appended([], {})
    for number, task in enumerate(tasks):
        stem = (f"{int(last) + number + 1:0{len(last)}}-" if last else "") + slug(task.title)
        names = (Path(f"{stem}-{n}.md" if n > 1 else f"{stem}.md") for n in count(1))
        name = next(f"{at.name}/{one}" for one in names if not (at.path / one).exists())
        chained = replace(task, after=tuple(earlier.id for earlier in added.tasks[-1:]))
        text = with_lines("", [f"# {task.title}", "", *lines_of_task(chained)])
        try:
            read = document.read(text, name)
            record = Record(read.fields, name, 1, read.conditions)
            added.tasks.append(_as_meant(record.entry_as(record.name()), task, number))
        except TreadleError as error:
            raise _misread(number, error.message) from None
        if not source.owns(name) or name in added.files:
            raise _misread(number, "its title gives no file name of its own")
        added.files[name] = text.encode()
    return added


def _as_meant(entry: Entry, meant: Task, number: int) -> Task:
    """Give the task as it was read back, or raise ValueError if that is not as it was meant.

    A line of its body might otherwise become a `when`, which runs outside the sandbox, or lift a gate.
    """
    task = entry.task
    if entry.state != "pending":
        raise _misread(number, f"it would be read as {entry.state}")
    has_keys = task.when or task.allow or task.hidden_check or task.prove is not None or not task.plan
    if has_keys or task.checkpoint or any(key.lower() == "agent" for key in task.fields):
        raise _misread(number, "some of its text would be read as a setting")
    if not set(meant.check) <= set(task.check) or set(meant.scope) != set(task.scope):
        raise _misread(number, "its `scope` or `check` would be read otherwise")
    return task


def _misread(number: int, why: str) -> ValueError:
    return ValueError(f"in the task file, {why}. Word it in plain sentences - at `$.data.tasks[{number}]`")
