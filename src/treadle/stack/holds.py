"""What the ledger has against a task's landed work."""

from treadle.ledger import Ledger
from treadle.model.task import TaskRecord
from treadle.stack.dropped import dropped_before
from treadle.stack.plan import Hold
from treadle.text import gist


def hold_on(ledger: Ledger, record: TaskRecord) -> Hold | None:
    """Why a task with commits on the loop's branch is withheld, if it is."""
    wholes = ledger.tasks.wholes_of(record.task)
    for one in (record, *wholes):
        about = "it" if one is record else f"it is a part of `{one.task.id}`, which"
        if one.state == "skipped":
            return Hold("rejected", f"{about} has been turned down or skipped")
        if one.state != "done" and ledger.listing.is_gone(one.task.id):
            return Hold("rejected", f"{about} is unfinished, and no longer among the tasks")
    if record.reason == "discarded":
        return Hold("rejected", record.detail)
    if why := dropped_before(ledger, record):
        return Hold("after", why, asks="after")
    if record.state != "done":
        return Hold("sent_back", "it was sent back, and its rework has not landed", only_from_merging=True)
    if unfinished := next((whole.task.id for whole in wholes if whole.state != "done"), None):
        return Hold(
            "after", f"it is a part of `{unfinished}`, which is not finished", unfinished, only_from_merging=True
        )
    return None


def hold_off_the_branch(record: TaskRecord) -> Hold | None:
    """Why a task whose work has left the branch holds others up. One that is skipped does not."""
    if record.state == "skipped":
        return None
    if record.reason == "discarded":
        return Hold("rejected", record.detail)
    aside = record.history.aside
    assert aside
    return Hold("after" if aside.rests else "conflict", gist(aside.why))
