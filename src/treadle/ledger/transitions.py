"""Every change of a task's state: one guarded update and its event, in one transaction.

Each takes the task as its caller read it, and raises Overtaken if it has left that state since.
"""

from typing import Literal

from msgspec.structs import replace

from treadle.errors import TreadleError
from treadle.ledger.attempts import Attempts
from treadle.ledger.database import Table, to_json
from treadle.ledger.journal import EventKind, Journal
from treadle.model.task import History, Proof, Reason, State, TaskRecord
from treadle.text import gist

DoneBy = Literal["gates", "person", "source", "branch", "checkpoint"]


class Overtaken(TreadleError):
    """Somebody else has changed a task since it was read."""


class Transitions(Table):
    def start(self, was: TaskRecord, event: EventKind, text: str, history: History | None = None) -> None:
        self.restore(was, _moved(was, "running", history), event, text)

    def requeue(
        self,
        was: TaskRecord,
        event: EventKind,
        text: str,
        history: History | None = None,
        reason: Reason | None = None,
        detail: str = "",
    ) -> None:
        """Let the task go on from where it was."""
        self.restore(was, _moved(was, "pending", history, reason, detail), event, text)

    def reopen(self, was: TaskRecord, text: str, history: History | None = None) -> None:
        """Let the task start again, with no attempt counted."""
        self.restore(was, replace(_moved(was, "pending", history or History()), attempts=0), "reopened", text)

    def ask(
        self,
        was: TaskRecord,
        reason: Reason | None,
        detail: str,
        history: History | None = None,
        commit: str | None = None,
    ) -> None:
        now = replace(_moved(was, "needs_human", history, reason, detail), commit=commit)
        self.restore(was, now, "needs you", explanation(reason, detail))

    def fail(self, was: TaskRecord, reason: Reason | None, detail: str, history: History | None = None) -> None:
        self.restore(was, _moved(was, "failed", history, reason, detail), "failed", explanation(reason, detail))

    def finish(
        self,
        was: TaskRecord,
        event: EventKind,
        text: str,
        *,
        by: DoneBy,
        proof: Proof | None,
        history: History | None = None,
        detail: str = "",
        commit: str | None = None,
        unmerged: bool = False,
    ) -> None:
        now = replace(_moved(was, "done", history, detail=detail), commit=commit, proof=proof)
        with self._db.transaction():
            self.restore(was, now, event, text, by=by, unmerged=unmerged)
            if commit and now.history.work:
                Attempts(self._db, self._loop).note_landing(now.history.work, was.task.id)

    def deliver(
        self,
        was: TaskRecord,
        event: EventKind,
        text: str,
        *,
        url: str,
        proof: Proof | None,
        commit: str | None = None,
        history: History | None = None,
    ) -> None:
        """Record that the task's work is in a pull request."""
        now = replace(_moved(was, "in_review", history, detail=url), commit=commit, proof=proof)
        self.restore(was, now, event, text)

    def skip(
        self, was: TaskRecord, event: EventKind, text: str, history: History | None = None, detail: str = ""
    ) -> None:
        self.restore(was, _moved(was, "skipped", history, detail=detail), event, text)

    def follow(
        self,
        was: TaskRecord,
        state: State,
        event: EventKind,
        text: str,
        history: History | None = None,
        detail: str = "",
    ) -> None:
        """Give the task the state that its source has for it."""
        self.restore(was, _moved(was, state, history, detail=detail), event, text, by="source")

    def restore(
        self,
        was: TaskRecord,
        now: TaskRecord,
        event: EventKind,
        text: str,
        *,
        by: DoneBy = "branch",
        unmerged: bool = False,
    ) -> None:
        """Make the task as `now` has it. A history or a count that the caller left alone stays as it is."""
        task, history = was.task.id, None if now.history is was.history else to_json(now.history)
        attempts = None if now.attempts == was.attempts else now.attempts
        # A task that may be done already holds nothing up while a person is asked.
        clears = now.state in ("done", "skipped") or (now.state, now.reason) == ("needs_human", "no_change")
        with self._db.transaction():
            moved = self._db.rows(
                """UPDATE tasks SET state = ?, reason = ?, detail = ?, history = coalesce(?, history),
                    attempts = coalesce(?, attempts), done_by = ?, landed = ?, unmerged = ?, proof = ?, clears = ?
                WHERE loop = ? AND id = ? AND state = ? RETURNING 1""",
                *(now.state, now.reason, now.detail, history, attempts, by if now.state == "done" else None),
                *(now.commit, unmerged, now.proof, clears, self._loop, task, was.state),
            )
            if not moved:
                raise Overtaken(f"`{task}` has just been changed, and is no longer {was.state}", "look again")
            Journal(self._db, self._loop, self._now).add(event, text, task, now.reason, now.proof)


def explanation(reason: Reason | None, detail: str) -> str:
    return gist(f"{reason}: {detail}" if reason else detail)


def _moved(
    was: TaskRecord, state: State, history: History | None, reason: Reason | None = None, detail: str = ""
) -> TaskRecord:
    return TaskRecord(was.task, state, reason, detail, was.attempts, None, None, history or was.history)
