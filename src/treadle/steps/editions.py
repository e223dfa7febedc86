"""A sweep's task is done for one edition of what it is about, such as a file's and a rule's content."""

from treadle.ledger.listing import Known
from treadle.model.task import Entry, History, Task
from treadle.steps.context import Context


def edition_of(task: Task) -> str:
    return str(task.fields.get("edition", ""))


def follow_edition(context: Context, entry: Entry, was: Known) -> bool:
    """Open a task again whose edition has changed. False if that must wait for a running attempt."""
    ledger, task = context.ledger, entry.task.id
    if was.state == "running":
        return False
    if was.state == "in_review" or (was.state == "skipped" and was.listed_as != "skipped"):  # a person skipped it
        return True
    answer = ledger.answers.get(task)
    if entry.state != "pending":
        ledger.tasks.move(
            *(task, [was.state], entry.state, ("listed", entry.last_error or f"it is {entry.state} now")),
            detail=entry.last_error,
            history=History(),
            done_by="source" if entry.state == "done" else None,
        )
    elif answer and answer.edition == edition_of(entry.task) and answer.dry >= (context.loop.until_dry or 0):
        verdict = ledger.attempts[answer.attempt].verdict
        ledger.tasks.move(
            *(task, [was.state], "done", ("restored", "it is again as it was when it was answered")),
            detail=answer.summary,
            history=History(work=answer.attempt),
            done_by="gates",
            proof=verdict.proof if verdict else None,
        )
    elif was.state != "pending" or ledger.tasks[task].history != History():
        event = ("reopened", "what it is about has changed")
        ledger.tasks.move(task, [was.state], "pending", event, history=History(), attempts=0)
        if was.state == "done":
            ledger.tasks.listing.mark_stale(task)
    return True
