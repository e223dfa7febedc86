"""Recording that landed work has left the loop's branch, or has come back to it."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from treadle.ledger import Ledger
from treadle.model.task import Aside, History, TaskRecord
from treadle.stack.plan import Hold
from treadle.text import gist


class Leaving(Struct, frozen=True):
    task: str
    hold: Hold
    commits: dict[str, int]  # each with its place among all that has ever been set aside


def set_aside(ledger: Ledger, leavings: Sequence[Leaving]) -> None:
    for leaving in leavings:
        record = ledger.tasks[leaving.task]
        if record.state == "done" or record.is_resting:
            _reopen(ledger, record, leaving)
        else:
            _keep_with(ledger, record, leaving)
        for whole in ledger.tasks.wholes_of(record.task)[:1]:
            gather_parts(ledger, whole.task.id)


def gather_parts(ledger: Ledger, task: str) -> None:
    """Let a skipped task keep what is set aside of its parts. It is the whole that a person may want after all."""
    if ledger.tasks[task].state != "skipped":
        return
    for part in ledger.tasks.parts_of(task):
        if (aside := part.history.aside) and part.state not in ("done", "running"):
            ledger.transitions.skip(part, "skipped", f"it is a part of `{task}`, which is no longer open", History())
            commits = dict(zip(aside.commits, aside.places, strict=True))
            _keep_with(ledger, ledger.tasks[task], Leaving(task, Hold("rejected", aside.why), commits))


def bring_back(ledger: Ledger, task: str, commit: str) -> None:
    """Make the task done, as it was before its work was set aside."""
    record = ledger.tasks[task]
    if (aside := record.history.aside) and record.is_resting:
        ledger.transitions.finish(
            record,
            "back",
            f"its work still passes, and is on the branch again as {commit[:10]}",
            by="branch",
            proof=aside.proof,
            history=History(work=aside.attempt),
            detail=aside.untestable,
            commit=commit,
            unmerged=True,
        )


def _reopen(ledger: Ledger, record: TaskRecord, leaving: Leaving) -> None:
    """Finished work waits for what it rests on, for a person, or for the agent to resolve its conflict."""
    hold, was = leaving.hold, record.history.aside if record.is_resting else None
    aside = was or Aside(
        tuple(leaving.commits),
        tuple(leaving.commits.values()),
        attempt=record.history.work,
        proof=record.proof,
        untestable=record.untestable or "",
    )
    rests_on = tuple(dict.fromkeys(filter(None, (*aside.rests_on, hold.rests_on))))
    aside = replace(aside, why=hold.detail, rests=hold.reason == "after", rests_on=rests_on)
    history = History(aside=aside, feedback="" if aside.rests else f"conflict: {hold.detail}")
    if ledger.listing.is_gone(record.task.id):  # it was cleared off its list as done, and is no longer
        ledger.listing.queue(record.task)
    if hold.asks == "taken" or (hold.asks and not record.task.part_of):
        ledger.journal.add("set aside", hold.detail, record.task.id)
        ledger.transitions.ask(record, hold.asks, hold.detail, history)
    elif hold.reason == "rejected":  # its whole has been turned down
        ledger.transitions.skip(record, "set aside", hold.detail, History(aside=aside))
    elif not aside.rests:
        text = f"{gist(hold.detail)}. The agent is to fit its work in"
        ledger.transitions.requeue(record, "set aside", text, history, "conflict", hold.detail)
    elif aside != was:
        text = f"{hold.detail}. Its work comes back after that"
        ledger.transitions.requeue(record, "set aside", text, history, "after", hold.detail)


def _keep_with(ledger: Ledger, record: TaskRecord, leaving: Leaving) -> None:
    """Let a task that is not done remember where its earlier work is. Its state stays as it is."""
    was = record.history.aside
    if was and record.reason == "discarded":  # it has all of its commits already
        commits = dict(zip(was.commits, was.places, strict=True))
    else:
        commits = leaving.commits | (dict(zip(was.commits, was.places, strict=True)) if was else {})
    in_order = sorted(commits, key=commits.__getitem__)
    aside = Aside(tuple(in_order), tuple(map(commits.__getitem__, in_order)), leaving.hold.detail)
    text = f"{gist(leaving.hold.detail)}. Its commit {in_order[-1][:10]} is kept"
    ledger.transitions.restore(record, replace(record, history=replace(record.history, aside=aside)), "set aside", text)
