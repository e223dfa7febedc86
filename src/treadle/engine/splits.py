"""Splitting a task. Its parts become tasks, but for the last, which the task itself does.

So the task is done, ticked and found again in git as any other: by a commit that has passed its own checks.
"""

from msgspec.structs import replace

from treadle.backlog.queued import queue, room_in
from treadle.model.attempt import Order, Outcome
from treadle.model.task import DEEPEST, TaskRecord
from treadle.project.context import Context
from treadle.sources.sweeps import Sweep
from treadle.stack.messages import task_from

_MOST_PARTS = 8


def most_parts(context: Context, record: TaskRecord) -> int:
    """0 where the task may not be split."""
    loop, history, run = context.loop, record.history, context.ledger.runs.open()
    is_plain = loop.edit and not (loop.repeat or history.rework or history.aside or isinstance(context.source, Sweep))
    # At level 3 a part would reach the base with no check of a person's.
    is_safe = record.task.depth + history.splits < DEEPEST and (loop.check or loop.level < 3)
    is_measured = loop.metric or record.task.metric  # no part could show the gain
    room = room_in(context, run.id) if run and is_plain and is_safe and not is_measured else 0
    return min(room + 1, _MOST_PARTS) if room else 0


def queue_parts(context: Context, record: TaskRecord, order: Order, outcome: Outcome) -> bool:
    """Queue a split's parts. In the transaction that records the split. False if another worker has taken the room."""
    assert outcome.work.result and outcome.verdict
    ledger, whole, parts = context.ledger, record.task, outcome.work.result.split[:-1]
    if len(parts) > room_in(context, run := ledger.attempts[order.id].run):
        return False
    passing = tuple(ran.command for ran in outcome.verdict.checks if ran.passed and ran.command in whole.check)
    final = (*whole.final_check, *(check for check in whole.check if check not in passing), *order.hidden_checks)
    after: tuple[str, ...] = ()
    earlier = sum(part.task.part_of == whole.id for part in ledger.tasks.parts_of(whole.id))
    for number, part in enumerate(parts, earlier + 1):
        task = replace(
            task_from(part, f"{whole.id}-part-{number}"),
            **{key: getattr(whole, key) for key in ("scope", "forbid", "allow", "prove", "priority", "fields")},
            check=passing,
            added_check=part.check,
            final_check=tuple(check for check in final if check not in order.loop.hidden_check),
            after=after,
            plan=False,
            depth=whole.depth + record.history.splits + 1,
            part_of=whole.id,
        )
        after = (queue(ledger, task, run).id,)
    return True


def why_unwanted(context: Context, record: TaskRecord) -> str:
    """Say why a part is no longer wanted, or nothing. A part is wanted only while its whole is."""
    for whole in context.ledger.tasks.wholes_of(record.task):
        if whole.state in ("done", "skipped") or context.ledger.listing.is_gone(whole.task.id):
            return f"it is a part of `{whole.task.id}`, which is no longer open"
    return ""
