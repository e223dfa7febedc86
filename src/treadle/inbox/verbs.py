"""What a person can say about a task, on the command line and in the dashboard."""

from collections.abc import Callable
from typing import NamedTuple

from treadle.engine.approve import approve
from treadle.inbox import decisions
from treadle.inbox.by_hand import approve_from
from treadle.inbox.done import redo
from treadle.inbox.lookup import deciding, no_task_yet
from treadle.model.task import TaskRecord, proof_in_words
from treadle.project.context import Context
from treadle.stack.dropped import dropped_before
from treadle.text import excerpt, titled

_MOST_NAMED = 20


class Verb(NamedTuple):
    action: Callable[[Context, str, str], None]  # given the task and a note
    outcome: str  # where the task's state does not say more


VERBS = {
    "answer": Verb(decisions.answer, "will go on with your answer at the next run"),
    "approve": Verb(approve, "will go on at the next run"),
    "retry": Verb(decisions.retry, "will start again at the next run"),
    "redo": Verb(redo, "will be reworked at the next run"),
    "reject": Verb(decisions.reject, "is skipped, and its work will not land"),
    "skip": Verb(decisions.skip, "is skipped"),
}

_TOLD = {
    "running": "{0} will have that in its next prompt, and what its agent is doing now does not land before then.",
    "done": "{0} is done, so no agent reads that until `treadle redo {0} --note ...`.",
    "in_review": "{0} will have that in its next prompt. A review of its pull request starts one.",
    "skipped": "{0} is skipped, so no agent reads that until `treadle retry {0}`.",
}


class Decided(NamedTuple):
    record: TaskRecord
    words: str
    sent_back: bool = False  # approved work no longer passes


def decide(context: Context, verb: str, seen: TaskRecord, note: str, revision: str | None = None) -> Decided:
    """Carry out a decision, and word its outcome.

    `seen` is the task as the person's command found it. `revision` is what they made of its work, to approve.
    """
    task = seen.task.id
    if seen.reason == "proposed":
        if verb not in ("approve", "reject", "skip") or revision:
            raise no_task_yet(seen)
        after = decisions.settle_follow_up(context, seen, note, wanted=verb == "approve")
        return Decided(after, f"{task} {'is a task now, for the next run' if verb == 'approve' else 'is dropped'}.")
    if verb == "tell":  # it holds in any state, so nothing can overtake it
        decisions.tell(context, task, note)
        return Decided(seen, _TOLD.get(seen.state, "{0} will have that in its next prompt.").format(task))
    with deciding(context, seen):
        if revision:
            approve_from(context, task, revision, note)
        else:
            VERBS[verb].action(context, task, note)
    after = context.ledger.tasks[task]
    if after.state == "pending" and after.history.approved and after.history.phase == "review":
        return Decided(after, f"{task} is approved, and lands once the reviewer has passed it, at the next run.")
    if after.state == "pending" and after.reason:
        words = f"{task} did not land, and goes back to the agent ({after.reason}):\n{excerpt(after.detail, 1500)}"
        return Decided(after, words, sent_back=True)
    if after.state == "in_review":
        return Decided(after, f"{task} has a pull request: {after.detail}")
    if after.commit:
        unseen = " The reviewer has not seen your version." if revision and context.loop.reviewer else ""
        return Decided(
            after, f"{task} landed as {after.commit[:10]} ({proof_in_words(after.proof, after.untestable)}).{unseen}"
        )
    words = f"{task} {'is done' if after.state == 'done' else VERBS[verb].outcome}."
    if after.state == "skipped":
        words = "\n".join([words, *consequences(context, task)])
    elif verb in ("redo", "retry") and seen.commit:
        words = " ".join([words, "Until then no merge takes its work, nor what comes after it."])
    return Decided(after, words)


def consequences(context: Context, task: str) -> list[str]:
    """What becomes of the tasks that come after one which is skipped, rejected or undone."""
    ledger = context.ledger
    later = [record for record in ledger.tasks.dependents(task) if record.state != "skipped"]
    unmerged = {record.task.id for record in ledger.tasks.unmerged()}
    waiting = {r.task.id for r in later if (r.state != "done" or r.task.id in unmerged) and dropped_before(ledger, r)}
    behind = {record.task.id for name in waiting for record in ledger.tasks.dependents(name)}
    lines = []
    for record in later[:_MOST_NAMED]:
        name = record.task.id
        if name in waiting:
            fate = f"waits for you; `treadle approve {name}` lets it go on without `{task}`"
        elif record.state == "done" and name not in unmerged:
            fate = "is done already"
        else:
            fate = "waits with those above" if name in behind else "goes on without it"
        lines.append(f"  {titled(name, record.task.title)}: {fate}")
    if len(later) > _MOST_NAMED:
        lines.append(f"  and {len(later) - _MOST_NAMED:,} more")
    return ["These come after it:", *lines] if lines else []
