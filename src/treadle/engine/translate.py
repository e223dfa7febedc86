"""Asking the agent, once, what a task's unclear conditions mean. The program builds each check, and tries it."""

from collections.abc import Callable, Sequence
from functools import partial

import msgspec

from treadle.backlog import translations
from treadle.backlog.translations import Translation
from treadle.engine.consult import NoAnswer, consult
from treadle.lint.evidence import Evidence
from treadle.model.attempt import TIMED_OUT, Result
from treadle.model.task import Condition, Task
from treadle.project.budget import Budget
from treadle.project.context import Context
from treadle.prompts.translation import translation_sections
from treadle.sources.conditions.answers import Answer, checks_from
from treadle.text import code_span, one_line
from treadle.workspace.slot import Slot


class _Data(msgspec.Struct):
    conditions: list[Answer]


def translate(
    context: Context, task: Task, evidence: Evidence, slot: Slot, budget: Budget, halt: Callable[[], bool]
) -> Task:
    """Ask about the task's unclear lines, keep the answers, and give the task as it is now read.

    An answer that cannot be used is kept too, so that it is not paid for again. Where the agent cannot be reached,
    TreadleError is raised and nothing is kept.
    """
    ledger, lines = context.ledger, task.unclear
    sections = partial(translation_sections, task, lines)
    try:
        answers = consult(
            context, slot, evidence.commit, "conditions", sections, _answers_in, rounds=1, budget=budget, halt=halt
        )
    except NoAnswer as error:
        made = [Translation(fault=error.message)] * len(lines)
    else:
        evidence.forget_workspace()
        made = [
            _translation(line, [answer for answer in answers if answer.condition == number], evidence)
            for number, line in enumerate(lines, 1)
        ]
    with ledger.transaction():
        for line, translation in zip(lines, made, strict=True):
            translations.keep(ledger, line, msgspec.structs.replace(translation, at=context.clock.now()))
        read = translations.bring_up_to_date(ledger, task.id)
        for line in (line for line in read.conditions if line.by_agent and line not in task.conditions):
            ledger.journal.add("consulted", f"{one_line(line.text)} → {line.meaning}", task.id)
    return read


def _answers_in(result: Result) -> tuple[list[Answer], list[str]]:
    try:
        return msgspec.convert(result.data, _Data, strict=False).conditions, []
    except msgspec.ValidationError as error:
        raise ValueError(f"`data`: {error}") from None


def _translation(line: Condition, answers: Sequence[Answer], evidence: Evidence) -> Translation:
    try:
        checks = checks_from(line, answers)
        for check, answer in checks.items():
            _try(check, answer, evidence)
    except ValueError as error:
        return Translation(fault=f"the agent's reading of line {line.line} cannot be used: {error}")
    return Translation(tuple(checks))


def _try(check: str, answer: Answer, evidence: Evidence) -> None:
    """Run the check on the base, and raise ValueError if that shows it to be a bad one."""
    run, command = evidence.run(check, has_side_effects=True), code_span(one_line(answer.command))
    if run.exit_code == TIMED_OUT and not run.setup:
        raise ValueError(f"{command} does not end within `limits.check_time`")
    # Held to that, the work would have to leave a fault as it is.
    if answer.result in ("fails", "exits") and run.passed and check != answer.command.strip():
        raise ValueError(f"{command} fails like that already, so the line may be about how things are before the work")
