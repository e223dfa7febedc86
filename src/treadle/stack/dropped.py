"""Tasks that come after work which a person has rejected or undone. Only that person can say that they may go on."""

from treadle.ledger import Ledger
from treadle.model.task import TaskRecord
from treadle.stack.aside import gather_parts


def dropped_before(ledger: Ledger, record: TaskRecord) -> str:
    """Why this task may not go on, or nothing. A word on the task since then has settled it."""
    root = (ledger.tasks.wholes_of(record.task) or [record])[0]
    for earlier in filter(None, map(ledger.tasks.get, root.task.after)):
        dropping = ledger.journal.last_decision(earlier.task.id) if earlier.state == "skipped" else None
        if dropping and dropping.kind in ("reject", "undo"):
            since = ledger.journal.last_decision(root.task.id)
            if not since or since.id < dropping.id:
                how = "undone" if dropping.kind == "undo" else "rejected"
                return f"it comes after `{earlier.task.id}`, which was {how}"
    return ""


def ask_if_dropped(ledger: Ledger, record: TaskRecord) -> bool:
    """Put a pending task in the inbox if it may not go on. True if it has been put there."""
    if record.state == "pending" and not record.task.part_of and (why := dropped_before(ledger, record)):
        ledger.transitions.ask(record, "after", why)
        return True
    return False


def follow_decision(ledger: Ledger, task: str) -> None:
    """Make this task's parts follow it, and the tasks that name it in `after` wait for a person, or no longer."""
    with ledger.transaction():
        gather_parts(ledger, task)
        for record in ledger.tasks.straight_after(task):
            if (record.state, record.reason) != ("needs_human", "after"):
                ask_if_dropped(ledger, record)
            elif not dropped_before(ledger, record):
                let_go_on(ledger, record, f"`{task}` is wanted again")


def let_go_on(ledger: Ledger, record: TaskRecord, why: str) -> None:
    """Take a task out of the inbox.

    Work that was only waiting comes back with no call. Any other task goes to the agent.
    """
    aside = record.history.aside
    ledger.transitions.requeue(record, "reopened", why, reason="after" if aside and aside.rests else None)
