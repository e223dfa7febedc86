"""An agent proposes a task's scope and checks, lint judges them, and a person accepts them."""

from collections.abc import Callable
from functools import partial
from itertools import takewhile
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from treadle import patterns
from treadle.backlog import translations
from treadle.engine.consult import consult
from treadle.engine.translate import translate
from treadle.errors import TreadleError
from treadle.ledger.facts import Fact
from treadle.lint.contract import Earlier
from treadle.lint.fix import amended, patch, write_contract
from treadle.lint.linter import Linter
from treadle.lint.problem import Problem
from treadle.lint.whole_loop import linting, open_tasks
from treadle.model.attempt import Result
from treadle.model.task import STUCK, Task, TaskRecord
from treadle.model.ways_on import require_state
from treadle.process.tool import never
from treadle.project.budget import Budget
from treadle.project.context import Context
from treadle.project.slots import Slots
from treadle.prompts.draft import draft_sections

# A person's check may be weak on purpose. A model's has to tell done from not done.
_WORTHLESS = ("check-cannot-fail", "check-already-passes")


class Proposal(msgspec.Struct, frozen=True):
    task: Task  # as it was when this was proposed
    scope: tuple[str, ...] = ()
    check: tuple[str, ...] = ()
    summary: str = ""
    is_translation: bool = False  # it only adds the checks that the task's own words stand for

    @property
    def fields(self) -> dict[str, tuple[str, ...]]:
        """Give what is to be written into the task file."""
        return {"check": self.check} if self.is_translation else {"scope": self.scope, "check": self.check}


class Draft(NamedTuple):
    proposal: Proposal
    problems: list[Problem]
    patch: str = ""
    by_hand: str = ""  # what to do instead, where no file holds the task
    written: bool = False

    @property
    def is_usable(self) -> bool:
        return not any(problem.is_error for problem in self.problems)


def draft(context: Context, record: TaskRecord, *, write: bool, tell: Callable[[str], None]) -> Draft:
    """Propose a contract. With `write`, take the one that was last shown, if any: a person accepts what they read."""
    task, facts, key = record.task, context.ledger.facts, Fact.DRAFT.of(record.task.id)
    require_state(record, "draft", ["pending", *STUCK])
    if not context.loop.edit:
        raise context.loop.error("edit", "this loop changes no file, so its tasks need no contract", "")
    earlier = Earlier(context.loop, takewhile(lambda other: other.id != task.id, open_tasks(context)[0]))
    shown = facts.get(key, Proposal) if write else None
    if shown and shown.task != task:
        facts.set(key, None)
        raise TreadleError(f"`{task.id}` has changed since its draft was shown", "draft it again, and read the result")
    with linting(context) as (linter, slots):
        if not shown and translations.to_be_asked(context.ledger, task):
            tell("Asking the agent what the task's conditions mean.")
            task = translate(context, task, linter.evidence, slots.spare(), Budget(context, 0), never)
            for fault in translations.faults_in(context.ledger, task):
                tell(fault)
        if proposal := shown or _from_translation(task):
            made = _judged(proposal, linter, earlier)
        else:
            made = _ask(context, task, linter, slots, earlier, tell)
    facts.set(key, made.proposal if made.is_usable else None)
    if not made.is_usable:
        return made
    try:
        before, after = (write_contract if write else amended)(context, task, made.proposal.fields)
    except TreadleError as error:
        return made._replace(by_hand=str(error))
    if write:
        facts.set(key, None)
        context.ledger.journal.add("drafted", "a person accepted a scope and checks that an agent proposed", task.id)
    return made._replace(patch=patch(task.file, before, after), written=write)


def _from_translation(task: Task) -> Proposal | None:
    """Propose that the checks which an agent has read in the task's words become the task's own."""
    if not (added := [check for check in task.translated_checks if check not in task.check]):
        return None
    summary = "These checks are what the agent read in the task's conditions."
    return Proposal(task, task.scope, (*task.check, *added), summary, is_translation=True)


def _ask(
    context: Context, task: Task, linter: Linter, slots: Slots, earlier: Earlier, tell: Callable[[str], None]
) -> Draft:
    def judge(result: Result) -> tuple[Draft, list[str]]:
        linter.evidence.forget_workspace()
        made = _judged(_proposal(task, result), linter, earlier)
        return made, [str(problem) for problem in made.problems if problem.is_error]

    sections, rounds = partial(draft_sections, context.loop, task), context.loop.limits.rounds
    return consult(context, slots.spare(), linter.evidence.commit, "draft", sections, judge, rounds=rounds, tell=tell)


def _proposal(task: Task, result: Result) -> Proposal:
    def texts(key: str) -> tuple[str, ...]:
        given = result.data.get(key) if isinstance(result.data, dict) else None
        values = given if isinstance(given, list) else [given]
        return tuple(dict.fromkeys(value.strip() if isinstance(value, str) else "" for value in values))

    return Proposal(task, texts("scope"), texts("check"), result.summary)


def _judged(proposal: Proposal, linter: Linter, earlier: Earlier) -> Draft:
    task, values = proposal.task, (*proposal.scope, *proposal.check)
    if proposal.is_translation:  # the commands are the person's own
        return Draft(proposal, linter.of_task(replace(task, check=proposal.check), earlier))
    if not (proposal.scope and proposal.check and all(values)):
        fault = "`data.scope` and `data.check` must each be a list of one or more strings"
    elif not all(value.isprintable() and len(value) <= 2000 for value in values):
        fault = "each value must be one line of at most 2,000 characters that a person can read"
    else:
        fault = patterns.problem(proposal.scope)
    if fault:
        return Draft(proposal, [Problem(task.id, "invalid-result", "error", fault, "correct that")])
    problems = linter.of_task(replace(task, scope=proposal.scope, check=proposal.check), earlier)
    return Draft(proposal, [p._replace(level="error") if p.rule in _WORTHLESS else p for p in problems])
