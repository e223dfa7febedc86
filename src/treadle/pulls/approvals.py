"""A maintainer's "approve" on the forge. Only the bare word counts; anything more is an answer for the agent."""

import unicodedata

from msgspec.structs import replace

from treadle.forges.base import Comment
from treadle.ledger.facts import Fact
from treadle.model.reasons import can_be_approved
from treadle.model.task import Reason, TaskRecord
from treadle.pulls.context import PullContext
from treadle.pulls.memory import Stop

_WORDS = ("approve", "approved", "i approve", "承認", "承認します", "承認しました")


def is_approval(text: str) -> bool:
    return unicodedata.normalize("NFKC", text).casefold().strip(" \n\t`*\"'「」/.!。") in _WORDS


def take_as_approval(pulls: PullContext, record: TaskRecord, told: Reason | None, replies: list[Comment]) -> bool:
    """Note that the task is to be approved, if that is the last word on it. `told` is the stop that was answered."""
    if record.state == "pending" and told == "contract":  # each run opens such a task again, for lint to look at
        record = replace(record, state="needs_human", reason=told)
    if not (replies and is_approval(replies[-1].body) and record.reason == told and can_be_approved(record)):
        return False
    pulls.memory.note_stop(Fact.APPROVALS, record.task.id, Stop(told, record.history.work, f"by {replies[-1].author}"))
    return True
