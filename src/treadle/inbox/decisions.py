"""Decisions that change only the ledger: answer, retry, skip and reject; and adding a task or stopping a run."""

from collections.abc import Sequence

from msgspec.structs import replace

from treadle import patterns
from treadle.errors import TreadleError, nearest
from treadle.inbox.lookup import require_state
from treadle.ledger.journal import DecisionKind
from treadle.model.task import History, State, Task, TaskRecord
from treadle.steps import here
from treadle.steps.context import Context, Project
from treadle.steps.recover import recover, salvage
from treadle.steps.sync import require_check, sync
from treadle.text import one_line

_STUCK: tuple[State, ...] = ("needs_human", "failed")
_EVENTS = {"answer": "answered", "retry": "reopened", "skip": "skipped", "reject": "rejected"}


def answer(context: Context, task: str, text: str) -> None:
    """The task goes on from where it was, with these words in its prompt and its attempts afresh."""
    if not text.strip():
        raise TreadleError("the answer is empty", f'write it after the id: treadle answer {task} "..."')
    record = context.ledger.tasks[task]
    require_state(record, "answer", (*_STUCK, "pending"))
    history = record.history.afresh()
    _decide(context, record, "answer", text, "pending", history=history)


def retry(context: Context, task: str, note: str = "") -> None:
    """The task starts again from a clean tree, knowing how it last failed."""
    record = _taken_back(context, task)
    require_state(record, "retry", (*_STUCK, "pending", "done", "skipped"))
    was = record.history
    accepted = replace(History(), phase="work", design=was.design) if was.phase in ("work", "review") else History()
    history = (
        replace(accepted, feedback=was.feedback, asked_if_done=was.asked_if_done)
        if record.state in _STUCK
        else History()
    )
    _decide(context, record, "retry", note, "pending", history=history, attempts=0)


def skip(context: Context, task: str, note: str = "") -> None:
    record = _taken_back(context, task)
    require_state(record, "skip", (*_STUCK, "pending"))
    _decide(context, record, "skip", note, "skipped")


def reject(context: Context, task: str, note: str = "") -> None:
    record = context.ledger.tasks[task]
    require_state(record, "reject", _STUCK)
    _decide(context, record, "reject", note, "skipped", history=History())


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
        wanted, number = task.id, 1
        while ledger.tasks.get(task.id):
            number += 1
            task = replace(task, id=f"{wanted}-{number}")
        ledger.tasks.listing.queue(task)
        ledger.journal.add("added", one_line(task.title), task.id)
    return task


def add_or_resume(context: Context, task: Task) -> Task:
    """Asking for the same unfinished thing again takes it up, instead of queueing it twice."""
    for record in context.ledger.tasks.all():
        if record.state not in ("done", "skipped") and replace(record.task, id=task.id) == task:
            if record.state == "failed" or record.reason == "no_progress":
                retry(context, record.task.id)
            return record.task
    return add(context, task)


def stop(project: Project, loop: str, *, now: bool) -> bool:
    """Ask the loop's run to end. False where there is none."""
    ledger = project.ledger(loop)
    run = ledger.runs.open()
    if not run or (run.driver == "run" and not project.is_running(loop)):
        return False
    ledger.runs.request_stop(run.id, "now" if now or run.request == "now" else "soon")
    return True


def _taken_back(context: Context, task: str) -> TaskRecord:
    """A task that is running in name only, after a crash or a `next`, is the person's again."""
    ledger = context.ledger
    if ledger.tasks[task].state == "running" and (lock := context.project.try_lock(context.loop.name)):
        with lock:
            recover(context)
            for attempt in ledger.attempts.open():
                if attempt.order.task.id == task:
                    salvage(context, attempt)
    return ledger.tasks[task]


def _decide(
    context: Context,
    record: TaskRecord,
    kind: DecisionKind,
    note: str,
    state: State,
    *,
    history: History | None = None,
    attempts: int | None = None,
) -> None:
    ledger, task = context.ledger, record.task.id
    expected: Sequence[State] = [record.state]
    with ledger.transaction():
        ledger.journal.decide(task, kind, record.detail, note.strip())
        ledger.tasks.move(task, expected, state, (_EVENTS[kind], one_line(note)), history=history, attempts=attempts)
    here.tidy(context)
