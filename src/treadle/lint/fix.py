"""Changing a contract where it is written: the fixes that need no judgement, and accepted drafts."""

import shlex
import shutil
from collections.abc import Mapping, Sequence
from difflib import unified_diff
from pathlib import Path

from treadle.errors import TreadleError
from treadle.lint.linter import Linter
from treadle.lint.problem import Problem
from treadle.lint.whole_loop import survey
from treadle.model.task import Task
from treadle.project.context import Context
from treadle.sources.amend import amend

_MOST_PASSES = 5


def fix_contracts(context: Context, linter: Linter) -> tuple[str, list[TreadleError]]:
    """Apply the mechanical fixes. Returns them as a patch, and why any could not be made."""
    originals: dict[str, bytes] = {}
    refusals: dict[str, TreadleError] = {}
    for _ in range(_MOST_PASSES):  # a check that holds two searches is fixed one search at a time
        found = survey(context, linter, trying=False)
        fixable: dict[str | None, list[Problem]] = {}
        for problem in found.problems:
            if problem.is_error and problem.amendment and problem.task not in refusals:
                fixable.setdefault(problem.task, []).append(problem)
        for task in (task for task in found.tasks if task.id in fixable):
            try:
                before, _after = write_contract(context, task, _fixed(context, task, fixable[task.id]))
                originals.setdefault(task.file, before)
            except TreadleError as error:
                refusals[task.id] = error
        if not fixable:
            break
    root = context.repo.root
    patches = [patch(file, before, (root / file).read_bytes()) for file, before in originals.items()]
    return "".join(patches), list(refusals.values())


def _fixed(context: Context, task: Task, problems: Sequence[Problem]) -> dict[str, Sequence[str]]:
    amendments = [problem.amendment for problem in problems if problem.amendment]
    fields: dict[str, Sequence[str]] = {}
    if added := [pattern for amendment in amendments for pattern in amendment.widen]:
        fields["scope"] = list(dict.fromkeys((*(task.scope or context.loop.scope), *added)))
    if replaced := dict(amendment.check for amendment in amendments if amendment.check):
        fields["check"] = [replaced.get(check, check) for check in task.check]
    return fields


def amended(context: Context, task: Task, fields: Mapping[str, Sequence[str]]) -> tuple[bytes, bytes]:
    """Give the task's file as it is, and with these fields.

    For a task that is in no file, the error says what to type.
    """
    file = context.repo.root / task.file
    if context.source.owns(task.file) and file.is_file():
        return file.read_bytes(), amend(context.repo.root, task.file, task.id, fields)
    known = context.ledger.listing.known().get(task.id)
    if not (known and known.queued):
        lines = "; ".join(f"{key}: {', '.join(f'`{value}`' for value in values)}" for key, values in fields.items())
        raise TreadleError(f"`{task.id}` is not written in a file here", f"where it is written, put {lines}")
    given = {"check": task.check, "scope": task.scope, "after": task.after, "when": filter(None, [task.when]), **fields}
    options = [f"--{key}={value}" for key, values in given.items() for value in values]
    options += [] if task.priority is None else [f"--priority={task.priority:.0f}"]
    title = "\n".join(filter(None, (task.title, task.body)))
    add = shlex.join(["treadle", "add", f"--loop={context.loop.name}", *options, "--", title])
    skip = shlex.join(["treadle", "skip", f"{context.loop.name}/{task.id}"])
    raise TreadleError(f"`{task.id}` was queued with `treadle add`, so it has no file to change", f"{skip} && {add}")


def write_contract(context: Context, task: Task, fields: Mapping[str, Sequence[str]]) -> tuple[bytes, bytes]:
    before, after = amended(context, task, fields)
    write_whole(context.repo.root / task.file, after)
    return before, after


def write_whole(file: Path, content: bytes) -> None:
    file = file.resolve()
    file.parent.mkdir(parents=True, exist_ok=True)
    unfinished = file.with_name(f".{file.name}.treadle")
    try:  # a full disk must not leave half a task file
        unfinished.write_bytes(content)
        if file.exists():
            shutil.copymode(file, unfinished)
        unfinished.replace(file)
    finally:
        unfinished.unlink(missing_ok=True)


def patch(file: str, before: bytes, after: bytes) -> str:
    old, new = ([line.decode(errors="replace") for line in text.splitlines(keepends=True)] for text in (before, after))
    lines = unified_diff(old, new, f"a/{file}", f"b/{file}")
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)
