"""A task's attempts, as its issue's comment carries them to a run that has no ledger."""

from msgspec.structs import replace

from treadle.model.task import STUCK, History, Reason, TaskRecord
from treadle.pulls.context import PullContext
from treadle.pulls.memory import CommentMarker
from treadle.text import counted

LOST = "a run ended before the last attempt was through, and that attempt's work was lost"


def counts(history: History) -> History:
    """What stops a task sooner or later, and how it last failed."""
    kept = ("failures", "trees", "signatures", "asked_if_done", "feedback", "lint_overruled", "rounds", "splits")
    return History(**{name: getattr(history, name) for name in kept})


def noted(pulls: PullContext, record: TaskRecord, told: CommentMarker) -> CommentMarker:
    task, followed = record.task.id, pulls.memory.followed().get(record.task.id)
    told = replace(told, attempts=record.attempts, spent=pulls.memory.spent(task), history=History(), unfinished=False)
    if record.state in STUCK and record.attempts:  # for the prompt that a reply leads to
        return replace(told, history=History(feedback=pulls.fit(f"{record.reason}: {record.detail}")))
    if record.state not in ("pending", "running"):
        return told
    # Why a pull request is reworked can be read from the forge again.
    feedback = record.history.feedback.removeprefix(followed.rework.feedback if followed and followed.rework else "")
    history = replace(counts(record.history), feedback=pulls.fit(feedback))
    last = next(reversed(pulls.context.ledger.attempts.of_task(task)), None)
    left = bool(last and last.work and not last.work.call.trouble and last.step in ("pause", "advance"))
    return replace(told, history=history, unfinished=left or record.state == "running")


def recalled(pulls: PullContext, record: TaskRecord, told: CommentMarker) -> TaskRecord:
    """The task with the attempts that earlier runs noted."""
    if told.revision != pulls.revision(record.task):
        return record
    record = replace(record, attempts=told.attempts, history=told.history)
    return after_a_lost_call(pulls, record) if told.unfinished else _within_limit(pulls, record, None, "")


def after_a_lost_call(pulls: PullContext, record: TaskRecord) -> TaskRecord:
    """Count it as a failed attempt, or a task that never fits in one job would be paid for ever."""
    was = record.history
    history = replace(was, failures=was.failures + 1, feedback=was.feedback or LOST)
    fix = "A run must have room for a whole attempt: see `limits.time` and the job's own time limit."
    record = replace(record, attempts=record.attempts + 1, history=history)
    return _within_limit(pulls, record, "timeout", f"At the end, {LOST}. {fix}")


def _within_limit(pulls: PullContext, record: TaskRecord, reason: Reason | None, why: str) -> TaskRecord:
    history = record.history
    if history.failures < pulls.context.loop.limits.attempts:
        return record
    last = "" if history.feedback == LOST else history.feedback
    detail = f"{counted(history.failures, 'attempt')} failed (`limits.attempts`). {why}\n{last}"
    return replace(record, state="failed", reason=reason, detail=detail.strip())
