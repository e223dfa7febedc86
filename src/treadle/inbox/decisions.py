"""Decisions that change only the ledger: answer, tell, retry, skip and reject; and adding a task or stopping a run."""

from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from treadle import patterns
from treadle.backlog.intake import require_check
from treadle.backlog.queued import queue
from treadle.backlog.sync import sync
from treadle.delivery import checkout_edits
from treadle.engine.recover import recover, salvage
from treadle.errors import TreadleError, nearest
from treadle.ledger.journal import DecisionKind
from treadle.ledger.transitions import Transitions
from treadle.model.task import STUCK, History, Task, TaskRecord
from treadle.model.ways_on import require_state
from treadle.project.context import Context, Project
from treadle.stack.dropped import follow_decision
from treadle.text import one_line


def answer(context: Context, task: str, text: str) -> None:
    """Let the task go on from where it was, with these words in its prompt and its attempts afresh."""
    if not text.strip():
        raise TreadleError("the answer is empty", f'write it after the id: treadle answer {task} "..."')
    record = context.ledger.tasks[task]
    require_state(record, "answer", (*STUCK, "pending"))
    with _deciding(context, record, "answer", text) as transitions:
        transitions.requeue(record, "answered", one_line(text), record.history.afresh())


def tell(context: Context, task: str, text: str) -> None:
    """Put these words in each of the task's later prompts. Its state stays as it is."""
    if not text.strip():
        raise TreadleError("there is nothing to tell", f'write it after the id: treadle tell {task} "..."')
    with context.ledger.transaction():
        context.ledger.journal.decide(task, "tell", "", text.strip())
        context.ledger.journal.add("told", one_line(text), task)


def retry(context: Context, task: str, note: str = "") -> None:
    """Start the task again from a clean tree, knowing how it last failed."""
    record = _taken_back(context, task)
    require_state(record, "retry", (*STUCK, "pending", "done", "skipped"))
    was = record.history
    is_designed = was.phase in ("work", "verify", "review")
    accepted = History(phase="work", design=was.design) if is_designed else History()
    history = (
        replace(accepted, feedback=was.feedback, asked_if_done=was.asked_if_done, redo=was.redo)
        if record.state in STUCK
        else History(redo=was.redo if record.state == "pending" else None)
    )
    with _deciding(context, record, "retry", note) as transitions:
        transitions.reopen(record, one_line(note), history)


def skip(context: Context, task: str, note: str = "") -> None:
    record = _taken_back(context, task)
    require_state(record, "skip", (*STUCK, "pending"))
    with _deciding(context, record, "skip", note) as transitions:
        transitions.skip(record, "skipped", one_line(note))


def reject(context: Context, task: str, note: str = "") -> None:
    record = context.ledger.tasks[task]
    require_state(record, "reject", STUCK)
    with _deciding(context, record, "reject", note) as transitions:
        was = record.history  # so that `approve` can take the decision back
        transitions.skip(record, "rejected", one_line(note), History(redo=was.redo, aside=was.aside))


def add(context: Context, task: Task) -> Task:
    """Queue a task. Returns it with the id that it got."""
    if not task.title.strip():
        raise TreadleError("the task has no title", "say in a line what is to be done")
    if problem := patterns.problem(task.scope):
        raise TreadleError(f"--scope: {problem}", "give --scope once for each gitignore-style pattern")
    require_check(context.loop, task)
    sync(context)
    ledger = context.ledger
    with ledger.transaction():
        if unknown := next((name for name in task.after if not ledger.tasks.get(name)), None):
            fix = f"{nearest(unknown, ledger.tasks.ids())}`treadle tasks` lists the ids"
            raise TreadleError(f"--after names `{unknown}`, but no task has that id", fix)
        return queue(ledger, task)


def settle_follow_up(context: Context, seen: TaskRecord, note: str, *, wanted: bool) -> TaskRecord:
    """Queue a follow-up, or drop it. One that a person wants is their own task from then on."""
    ledger, task = context.ledger, replace(seen.task, depth=0)
    with ledger.transaction():
        if not ledger.follow_ups.settle(task.id):
            raise TreadleError(f"`{task.id}` has just been decided", "`treadle decisions` says how")
        if wanted:
            task = queue(ledger, task)
        else:
            ledger.journal.add("rejected", f"the follow-up {one_line(task.title)}")
        ledger.journal.decide(task.id, "approve" if wanted else "reject", seen.detail, note.strip())
    return ledger.tasks[task.id] if wanted else replace(seen, state="skipped", reason=None)


def add_or_resume(context: Context, task: Task) -> Task:
    """Queue a task, or take up the same unfinished one instead of queueing it twice."""
    for record in context.ledger.tasks.all():
        if record.state not in ("done", "skipped") and replace(record.task, id=task.id) == task:
            if record.state == "failed" or record.reason == "no_progress":
                retry(context, record.task.id)
            return record.task
    return add(context, task)


def stop(project: Project, loop: str, *, now: bool) -> bool:
    """Ask the loop's run to end. False where there is none."""
    ledger = project.ledger_as_it_is(loop)
    run = ledger.runs.open()
    if not run or (run.driver == "run" and not project.is_running(loop)):
        return False
    ledger.runs.request_stop(run.id, "now" if now or run.request == "now" else "soon")
    return True


def _taken_back(context: Context, task: str) -> TaskRecord:
    """Read the task, and end its attempt if it is running in name only, after a crash or a `next`."""
    ledger = context.ledger
    if ledger.tasks[task].state == "running" and (lock := context.project.try_lock(context.loop.name)):
        with lock:
            recover(context)
            for attempt in ledger.attempts.open():
                if attempt.order.task.id == task:
                    salvage(context, attempt)
    return ledger.tasks[task]


@contextmanager
def _deciding(context: Context, record: TaskRecord, kind: DecisionKind, note: str) -> Iterator[Transitions]:
    with context.ledger.transaction():
        context.ledger.journal.decide(record.task.id, kind, record.detail, note.strip())
        yield context.ledger.transitions
        follow_decision(context.ledger, record.task.id)
    checkout_edits.move_stale_edits(context)
