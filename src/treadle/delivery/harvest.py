"""Keeping what an agent has noticed, once its work is delivered: notes and follow-ups."""

import re
import unicodedata

from msgspec.structs import replace

from treadle.backlog.queued import queue, room_in
from treadle.ledger.attempts import AttemptRecord
from treadle.model.task import DEEPEST, Part
from treadle.project.context import Context
from treadle.sources.base import Ids
from treadle.stack.messages import task_from
from treadle.text import one_line, slug

_MOST_AT_ONCE = 5
_LONGEST_NOTE = 300


def harvest(context: Context, attempt: str | None) -> None:
    """Take in an attempt's follow-ups and notes.

    In the transaction that records the delivery, and before the task moves on.
    """
    ledger, worked = context.ledger, context.ledger.attempts.get(attempt)
    if not (worked and worked.work):
        return
    result = worked.work.result
    notes = (one_line(note, _LONGEST_NOTE) for note in result.notes[:_MOST_AT_ONCE]) if result else ()
    ledger.notes.add(worked.order.task.id, filter(None, notes))
    if result and result.follow_ups:
        _propose(context, worked, result.follow_ups[:_MOST_AT_ONCE])


def _propose(context: Context, worked: AttemptRecord, proposals: tuple[Part, ...]) -> None:
    ledger, loop, origin = context.ledger, context.loop, worked.order.task
    titles = ledger.listing.titles() | ledger.follow_ups.titles()
    known = set(map(_words_of, titles.values()))
    for proposal in proposals:
        task = task_from(proposal, wanted := slug(proposal.title))
        if _words_of(task.title) in known:
            continue
        known.add(_words_of(task.title))
        task = replace(
            task,
            id=Ids("", titles).take(wanted, 0),
            check=() if loop.check else origin.check,  # something of a person's must verify it
            after=(origin.id,),
            depth=origin.depth + 1,
            fields=dict.fromkeys(origin.fields, ""),  # which the loop's instructions may name
        )
        titles[task.id] = task.title
        runs = loop.follow_ups == "run" and task.depth <= DEEPEST and room_in(context, worked.run)
        ledger.follow_ups.add(origin.id, task, waiting=not runs)
        if runs:
            queue(ledger, task, worked.run)
        else:
            ledger.journal.add("suggested", f"{task.id}: {task.title}", origin.id)


def _words_of(title: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\b(?!(?:the|an?) )\w+", unicodedata.normalize("NFKC", title).casefold()))
