"""Linting a whole loop."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from treadle.backlog.passed_over import skipped_by_source, unused_lists
from treadle.backlog.sync import sync
from treadle.backlog.translations import to_be_asked
from treadle.lint.contract import Earlier
from treadle.lint.evidence import Evidence
from treadle.lint.linter import Linter
from treadle.lint.problem import Problem
from treadle.model.task import STUCK, Task
from treadle.process.tool import never
from treadle.project.base import start_commit
from treadle.project.context import Context, Project
from treadle.project.slots import Slots
from treadle.sources.base import MAX_TASKS
from treadle.sources.sweeps import Sweep
from treadle.text import gist

_PLACED = re.compile(r"(?P<file>.+?):(?P<line>\d+): (?P<message>[^;]*)(?:; (?P<fix>.*))?")


class Survey(NamedTuple):
    tasks: list[Task]  # the open ones, in the order that they would run
    problems: list[Problem]


@contextmanager
def linting(context: Context) -> Iterator[tuple[Linter, Slots]]:
    """Give a linter for the commit that the next run would start from."""
    context.repo.require_usable()
    with ExitStack() as stack:
        slots = Slots(context, stack)
        yield (
            Linter(context.loop, context.source, Evidence(context.repo, start_commit(context), slots.spare, never)),
            slots,
        )


def open_tasks(context: Context) -> tuple[list[Task], set[str]]:
    """Give them in the order that they would run if each passed, with the ids of those that a person has approved."""
    return _in_order(_scratch_copy(context))


def _scratch_copy(context: Context) -> Context:
    scratch = Context(Project(context.repo.root, scratch=True), context.loop)
    scratch.source = context.source  # which may remember what a forge answered
    sync(scratch)
    return scratch


def _in_order(scratch: Context) -> tuple[list[Task], set[str]]:
    tasks, transitions = scratch.ledger.tasks, scratch.ledger.transitions
    for state in ("running", *STUCK, "in_review"):
        for stuck in tasks.in_state(state):
            transitions.follow(stuck, "skipped" if state == "in_review" else "pending", "listed", "")
    ordered = []
    while record := next(tasks.ready(), None):
        ordered.append(record)
        transitions.skip(record, "skipped", "")
    return [record.task for record in ordered], {record.task.id for record in ordered if record.history.lint_overruled}


def survey(context: Context, linter: Linter, *, trying: bool = True) -> Survey:
    """Lint the loop, its source and each open task."""
    scratch = _scratch_copy(context)
    skipped = skipped_by_source(scratch, MAX_TASKS)
    tasks, overruled = _in_order(scratch)
    problems = [*linter.of_loop(), *_in_the_source(context, {task.id for task in tasks})]
    fix = "to have one done, take its mark out, or run `treadle retry TASK`"
    problems += [Problem(None, "task-file", "warning", line, fix) for line in skipped]
    for name in unused_lists(context)[:1]:
        said = f"{name} has open tasks, and no loop reads it"
        problems.append(Problem(None, "task-file", "warning", said, f"add `tasks: {name}` to the loop"))
    earlier = Earlier(context.loop)
    for task in tasks:
        found = linter.of_task(task, earlier, trying=trying)
        if task.unclear and context.loop.agent and to_be_asked(scratch.ledger, task):
            found = [_left_to_the_agent(problem) for problem in found]
        problems += [problem._replace(level="warning") for problem in found] if task.id in overruled else found
        earlier.add(task, possible=not any(problem.is_error for problem in found))
    if failed := linter.evidence.failed_setup:
        message = gist(f"the set-up command `{failed.command}` exits {failed.exit_code}\n{failed.output}")
        problems.append(
            Problem(None, "check-cannot-run", "warning", message, "fix `setup`; until then no check is tried")
        )
    position = {task.id: number for number, task in enumerate(tasks)}
    return Survey(tasks, sorted(problems, key=lambda problem: position.get(problem.task or "", -1)))


def _left_to_the_agent(problem: Problem) -> Problem:
    if problem.rule != "condition-unclear":
        return problem
    fix = f"`run` and `draft` ask the agent what it means, in one call. To spare that, or for `next`: {problem.fix}"
    return problem._replace(level="warning", fix=fix)


def _in_the_source(context: Context, open_ids: set[str]) -> Iterator[Problem]:
    if isinstance(context.source, Sweep):  # nobody wrote its tasks
        return
    reading = context.source.read()
    for warning in reading.warnings:
        placed = _PLACED.fullmatch(warning)
        if not placed or "is read as prose" not in warning:
            yield Problem(None, "task-file", "warning", warning, "correct it where the tasks are written")
            continue
        above = [e for e in reading.entries if e.line <= int(placed["line"]) and e.task.file == placed["file"]]
        task = max(above, key=lambda entry: entry.line).task.id if above else None
        if task is None or task in open_ids:
            rule = "check-is-prose" if "`check`" in warning else "task-file"
            yield Problem(task, rule, "warning", warning.partition("; ")[0], placed["fix"] or "")
