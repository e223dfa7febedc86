"""An agent turns a goal into tasks, lint judges them, and a person accepts them."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from treadle import patterns
from treadle.backlog.passed_over import lists_of_loops, unused_lists
from treadle.backlog.queued import queue
from treadle.backlog.sync import sync
from treadle.config import policy
from treadle.config.editing import with_keys
from treadle.delivery.checkout_edits import require_no_agent
from treadle.engine.consult import consult
from treadle.errors import TreadleError
from treadle.ledger.facts import Fact
from treadle.lint.contract import Earlier
from treadle.lint.fix import patch, write_whole
from treadle.lint.linter import Linter
from treadle.lint.problem import Problem
from treadle.lint.whole_loop import linting, open_tasks
from treadle.model.attempt import Result
from treadle.model.task import Part, Task
from treadle.project.context import Context
from treadle.prompts.draft import MOST_TASKS, Known, plan_sections
from treadle.sources.append import appended, is_blank
from treadle.sources.base import Ids
from treadle.stack.messages import task_from
from treadle.text import counted, one_line, read_text, slug

_Line = Annotated[str, Meta(pattern=r"^[^\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+\Z", max_length=2000)]


class _Planned(Struct, frozen=True):
    title: Annotated[str, Meta(pattern=r"\S")]
    body: str = ""
    scope: _Line | tuple[_Line, ...] = ()
    check: _Line | tuple[_Line, ...] = ()


class _Data(Struct, frozen=True):
    tasks: Annotated[tuple[_Planned, ...], Meta(min_length=1, max_length=MOST_TASKS)]


class _Answer(Struct, frozen=True):
    data: _Data


class Proposal(Struct, frozen=True):
    goal: str
    document: str
    tasks: tuple[Task, ...] = ()
    summary: str = ""


class Plan(NamedTuple):
    proposal: Proposal
    tasks: list[Task]  # as the loop will read them
    files: dict[str, bytes]  # their new content. With none, the tasks are queued
    patch: str
    problems: list[Problem]
    written: bool = False

    @property
    def is_usable(self) -> bool:
        return not any(problem.is_error for problem in self.problems)


def plan(context: Context, goal: str, document: str, *, write: bool, tell: Callable[[str], None]) -> Plan:
    """Have an agent turn a goal into tasks.

    With `write`, the plan last shown is taken if it was for this goal: a person accepts what they read.
    """
    context, loop_edit = _with_a_list(context)
    facts, wanted = context.ledger.facts, Proposal(goal.strip(), document)
    shown = facts.get(Fact.PLAN, Proposal) if write else None
    if shown and (wanted.goal or document) and (shown.goal, shown.document) != (wanted.goal, document):
        shown = None
    if not (shown or wanted.goal or document.strip()):
        raise TreadleError("there is no goal to plan", 'say it in a sentence: treadle plan "Export reports as CSV"')
    earlier = [] if is_blank(context.source) else open_tasks(context)[0]
    with linting(context) as (linter, slots):

        def judge(result: Result) -> tuple[Plan, list[str]]:
            linter.evidence.forget_workspace()
            made = _judged(context, _proposal(wanted, result), linter, earlier, loop_edit)
            return made, [f"`{problem.task}`: {problem}" for problem in made.problems if problem.is_error]

        try:
            made = _judged(context, shown, linter, earlier, loop_edit) if shown else None
        except ValueError as error:
            raise TreadleError(f"that plan no longer fits: {error}", "plan it again, without --write") from None
        if not made:
            notes = [note.text for note in context.ledger.notes.current()]
            known = Known([task.title for task in earlier], notes, policy.read(context.repo.root))
            sections = partial(plan_sections, context.loop, wanted.goal, document, known)
            commit, agent = linter.evidence.commit, context.loop.planner
            made = consult(context, slots.spare(), commit, "plan", sections, judge, rounds=2, tell=tell, agent=agent)
    facts.set(Fact.PLAN, made.proposal if made.is_usable else None)
    return _write(context, made) if write and made.is_usable else made


def _with_a_list(context: Context) -> tuple[Context, dict[str, bytes]]:
    """Give a loop that has no source a task file. Also gives its own file, as it must be to name that."""
    loop, root = context.loop, context.repo.root
    if loop.has_source or not loop.file:
        return context, {}
    taken = lists_of_loops(context)
    name = next(name for name in (*unused_lists(context), "TODO.md", f"TODO-{loop.name}.md") if name not in taken)
    text = with_keys(read_text(root / loop.file, loop.file), loop.file, {"tasks": name})
    return Context(context.project, replace(loop, tasks=name)), {loop.file: text.encode()}


def _proposal(wanted: Proposal, result: Result) -> Proposal:
    def lines(given: str | tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, map(str.strip, [given] if isinstance(given, str) else given))))

    tasks, ids = [], Ids("")
    for number, one in enumerate(msgspec.convert({"data": result.data}, _Answer).data.tasks):
        if problem := patterns.problem(lines(one.scope)):
            raise ValueError(f"{problem} - at `$.data.tasks[{number}].scope`")
        task = task_from(Part(one.title, one.body), ids.take(slug(one.title), 0))
        tasks.append(replace(task, scope=lines(one.scope), check=lines(one.check)))
    return replace(wanted, tasks=tuple(tasks), summary=result.summary)


def _judged(context: Context, proposal: Proposal, linter: Linter, before: list[Task], more: dict[str, bytes]) -> Plan:
    heading = one_line((proposal.goal or proposal.document).strip().lstrip("# ").partition("\n")[0], 100)
    tasks, files = appended(context.source, proposal.tasks, heading, context.loop.ordered)
    files |= more if files else {}
    changes = _patch(context, files)
    earlier, problems = Earlier(context.loop, before), []
    titles = {task.title.casefold() for task in before}
    for task in tasks:
        if task.title.casefold() in titles:
            problems.append(Problem(task.id, "task-file", "error", "an open task has this title", "leave it out"))
        found = linter.of_task(task, earlier)
        problems += [one._replace(level="error") if one.rule == "check-cannot-fail" else one for one in found]
        earlier.add(task)
        titles.add(task.title.casefold())
    return Plan(proposal, tasks, files, changes, problems)


def _write(context: Context, made: Plan) -> Plan:
    ledger, tasks = context.ledger, made.tasks
    if made.files:
        require_no_agent(ledger, context.repo.root)
    else:
        sync(context)  # so that no queued task takes a listed one's id
    if made.patch != _patch(context, made.files):  # lint takes time
        raise TreadleError("the task file has just been changed", "run `treadle plan --write` to add the plan to it")
    with ledger.transaction():
        for file, content in made.files.items():
            write_whole(context.repo.root / file, content)
        if not made.files:
            tasks = []
            for task in made.tasks:
                tasks.append(queue(ledger, replace(task, after=tuple(last.id for last in tasks[-1:]))))
        ledger.facts.set(Fact.PLAN, None)
        ledger.journal.add("drafted", f"a person accepted a plan of {counted(len(tasks), 'task')}")
    return made._replace(tasks=tasks, written=True)


def _patch(context: Context, files: dict[str, bytes]) -> str:
    root = context.repo.root
    old = {file: (root / file).read_bytes() for file in files if (root / file).exists()}
    return "".join(patch(file, old.get(file, b""), new) for file, new in files.items())
