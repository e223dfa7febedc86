"""A task's attempts, carried in its issue's comment from one job to the next. Each job begins with no ledger."""

from msgspec.structs import replace

from treadle.model.task import STUCK, History, TaskRecord
from treadle.pulls.context import PullContext
from treadle.pulls.memory import CommentMarker
from treadle.text import counted, excerpt

_FEEDBACK = 2500
_LOST = "a run ended before the last attempt was through, and that attempt's work was lost"


def counts(history: History) -> History:
    """What stops a task sooner or later, and how it last failed."""
    kept = ("failures", "trees", "signatures", "asked_if_done", "feedback", "lint_overruled", "rounds", "splits")
    return History(**{name: getattr(history, name) for name in kept})


def noted(pulls: PullContext, record: TaskRecord, told: CommentMarker) -> CommentMarker:
    task, followed = record.task.id, pulls.memory.followed().get(record.task.id)
    told = replace(told, attempts=record.attempts, spent=pulls.memory.spent(task), history=History(), unfinished=False)
    if record.state in STUCK and record.attempts:  # for the prompt that a reply leads to
        return replace(told, history=History(feedback=_fit(pulls, f"{record.reason}: {record.detail}")))
    if record.state not in ("pending", "running"):
        return told
    # Why a pull request is reworked can be read from the forge again.
    feedback = record.history.feedback.removeprefix(followed.rework.feedback if followed and followed.rework else "")
    history = replace(counts(record.history), feedback=_fit(pulls, feedback))
    last = next(reversed(pulls.context.ledger.attempts.of_task(task)), None)
    left = bool(last and last.work and not last.work.call.trouble and last.step in ("pause", "advance"))
    return replace(told, history=history, unfinished=left or record.state == "running")


def recalled(pulls: PullContext, record: TaskRecord, told: CommentMarker) -> TaskRecord:
    """The task with the attempts that earlier jobs noted.

    Work that was lost counts as a failed attempt, or a task that never fits in one job would be paid for ever.
    """
    history, lost = told.history, told.unfinished
    if told.revision != pulls.revision(record.task):
        return record
    history = replace(history, failures=history.failures + lost, feedback=history.feedback or (_LOST if lost else ""))
    record = replace(record, attempts=told.attempts + lost, history=history)
    if history.failures < pulls.context.loop.limits.attempts:
        return record
    fix = "A run must have room for a whole attempt: see `limits.cost`, `limits.calls` and the job's own time limit."
    detail = f"{counted(history.failures, 'attempt')} failed (`limits.attempts`). "
    if lost:
        detail += f"At the end, {_LOST}. {fix}"
    return replace(
        record, state="failed", reason="timeout" if lost else None, detail=detail + f"\n{told.history.feedback}"
    )


def _fit(pulls: PullContext, feedback: str) -> str:
    return excerpt(pulls.quote.plain(feedback), _FEEDBACK)
