"""A sweep's task is done for one edition of what it is about, such as a file's and a rule's content."""

from treadle.ledger.listing import ListedTask
from treadle.model.task import Entry, History, Task
from treadle.project.context import Context


def edition_of(task: Task) -> str:
    return str(task.fields.get("edition", ""))


def follow_edition(context: Context, entry: Entry, was: ListedTask) -> bool:
    """Open a task again whose edition has changed. False if that must wait for a running attempt."""
    ledger, task = context.ledger, entry.task.id
    if was.state == "running":
        return False
    if was.state == "in_review" or (was.state == "skipped" and was.listed_as != "skipped"):  # a person skipped it
        return True
    record, answer = ledger.tasks[task], ledger.answers.get(task)
    if entry.state != "pending":
        text = entry.last_error or f"it is {entry.state} now"
        ledger.transitions.follow(record, entry.state, "listed", text, History(), entry.last_error)
    elif answer and answer.edition == edition_of(entry.task) and answer.dry >= (context.loop.until_dry or 0):
        verdict, history = ledger.attempts[answer.attempt].verdict, History(work=answer.attempt)
        text, proof = "it is again as it was when it was answered", verdict.proof if verdict else None
        ledger.transitions.finish(
            record, "restored", text, by="gates", proof=proof, history=history, detail=answer.summary
        )
    elif was.state != "pending" or record.history != History():
        ledger.transitions.reopen(record, "what it is about has changed")
        if was.state == "done":
            ledger.listing.mark_stale(task)
    return True
