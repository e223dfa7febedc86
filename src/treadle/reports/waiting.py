"""The tasks that wait for a person, and what that person can do about each."""

import shlex

from msgspec import Struct

from treadle.ledger import Ledger
from treadle.model.reasons import commands_of
from treadle.model.task import STUCK, Reason, State, TaskRecord
from treadle.project.context import Context
from treadle.reports.landed import Landed, held_of

_SHORT = 16


class Waiting(Struct, frozen=True):
    loop: str
    id: str
    title: str
    state: State
    reason: Reason | None
    detail: str
    attempts: int
    holds_up: int  # how many tasks wait for this one
    commands: list[str]
    work: Landed | None = None  # what is held, with its proof and the agent's account


def waiting_in(context: Context, most: int = -1) -> list[Waiting]:
    ledger = context.ledger
    prefix = f"{context.loop.name}/" if len(context.project.loop_names()) > 1 else ""
    records = [*ledger.tasks.in_state("needs_human", most), *ledger.tasks.in_state("failed", most)]
    records += ledger.follow_ups.waiting().values()
    return [_waiting(context, prefix, record) for record in (records if most < 0 else records[:most])]


def waiting_count(ledger: Ledger) -> int:
    counts = ledger.tasks.counts()
    return sum(counts[state] for state in STUCK) + len(ledger.follow_ups.waiting())


def commands_for(record: TaskRecord, reference: str) -> list[str]:
    return [f"treadle {choice.format(_as_typed(reference))}" for choice in commands_of(record)]


def short_id(ledger: Ledger, task: str) -> str:
    """The start of a long id, for a command to type: whole words, and enough of them to fit no other task."""
    least = _SHORT if task.isascii() else _SHORT // 2
    if len(task) <= 2 * least:
        return task
    proposed = ledger.follow_ups.waiting()
    for end in range(least, len(task)):
        is_end_of_word = task[end] == "-" or not task[end - 1].isascii()
        if is_end_of_word and task[end - 1] != "-":
            others = {*ledger.tasks.ids_from(task[:end]), *(name for name in proposed if name.startswith(task[:end]))}
            if others == {task}:
                return task[:end]
    return task


def _waiting(context: Context, prefix: str, record: TaskRecord) -> Waiting:
    ledger, task = context.ledger, record.task
    clears = (record.state, record.reason) == ("needs_human", "no_change")
    held_up = 0 if clears else sum(later.state == "pending" for later in ledger.tasks.dependents(task.id))
    commands = commands_for(record, prefix + short_id(ledger, task.id))
    standing = record.state, record.reason, record.detail, record.attempts
    return Waiting(context.loop.name, task.id, task.title, *standing, held_up, commands, held_of(context, record))


def _as_typed(word: str) -> str:
    return word if all(c.isalnum() or c in "-_./" for c in word) else shlex.quote(word)
