"""Commit messages. Their trailers let git alone say what has landed, so no agent's words go into one."""

from collections.abc import Iterable

from treadle.git.repo import Logged
from treadle.model.attempt import Order, Verdict
from treadle.model.loop import Loop
from treadle.model.task import Task
from treadle.text import one_line

LOOP, TASK, ATTEMPT, PROOF = "Treadle-Loop", "Treadle-Task", "Treadle-Attempt", "Treadle-Proof"
UNDO, DROPPED = "Treadle-Undo", "Treadle-Dropped"


def subject(task: Task) -> str:
    return one_line(task.title, 100) or task.id


def for_task(order: Order, verdict: Verdict, *, approved: bool) -> str:
    checks = [f"  $ {one_line(check, 300)}" for check in order.checks]
    body = [*(["Checked with:", *checks] if checks else []), *(["Approved by a person."] if approved else [])]
    trailers = [(LOOP, order.loop.name), (TASK, order.task.id), (ATTEMPT, order.id), (PROOF, str(verdict.proof))]
    return _message(subject(order.task), "\n".join(body), trailers)


def for_undo(loop: Loop, task: Task, commit: str) -> str:
    return _message(f'Revert "{subject(task)}"', f"This reverts commit {commit}.", [(LOOP, loop.name), (UNDO, task.id)])


def for_merge(loop: Loop, base: str, dropped: Iterable[str] = ()) -> str:
    trailers = [(DROPPED, task) for task in dropped]
    body = "Work that no longer fits the base is left out, and is done again." if trailers else ""
    return _message(f"Merge {base} into {loop.branch}", body, [(LOOP, loop.name), *trailers])


def trailer(commit: Logged, key: str) -> str | None:
    return next(reversed(commit.trailers(key)), None)


def _message(title: str, body: str, trailers: Iterable[tuple[str, str]]) -> str:
    return "\n\n".join(filter(None, (title, body, "\n".join(f"{key}: {value}" for key, value in trailers)))) + "\n"
