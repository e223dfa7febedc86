"""Keeping the ledger in step with the forge: which pull requests there are, and how each has ended."""

import time
from collections.abc import Callable

from msgspec.structs import replace

from treadle.forges.base import Pull
from treadle.ledger.tasks import DoneBy
from treadle.model.task import History, TaskRecord
from treadle.pulls.desk import Desk
from treadle.pulls.memory import Ended, Followed, Notes
from treadle.pulls.remote import digest, prefix_of
from treadle.pulls.tend import Tender
from treadle.steps.slots import Slots

_FRESH_FOR = 30  # seconds


class Watch:
    def __init__(self, desk: Desk, slots: Slots, halt: Callable[[], bool]) -> None:
        self.unclaimed = 0  # open pull requests of this loop's whose task is not known
        self._desk = desk
        self._ledger, self._memory = desk.context.ledger, desk.memory
        self._tender = Tender(desk, slots, halt)
        self._looked_at: float | None = None
        self._recalled: set[str] = set()

    def forget(self) -> None:
        """The next lap asks the forge."""
        self._looked_at = None

    def lap(self) -> None:
        if self._looked_at is None or time.monotonic() - self._looked_at > _FRESH_FOR:
            self._looked_at = time.monotonic()
            self._look()
        for task, followed in self._memory.followed().items():
            self._tender.remind(self._ledger.tasks[task], followed)

    def recalls(self, record: TaskRecord) -> bool:
        """Whether the forge has a pull request for this task that the ledger lacks. If so, the task is moved on."""
        desk, task = self._desk, record.task
        if task.id in self._recalled or task.id in self._memory.followed():
            return False
        self._recalled.add(task.id)
        known = self._memory.ended(task.id).number
        for pull in reversed(desk.forge.pulls_from(desk.branch(task.id))):
            notes = desk.notes_of(pull)
            if pull.state == "open":
                self.forget()
                return True
            if pull.number > known and notes and (desk.issue_of(task) or notes.title == digest(task.title)):
                self._end(record, pull, notes)
                return True
        return False

    def _look(self) -> None:
        desk, tasks = self._desk, self._ledger.tasks
        pulls = {pull.number: pull for pull in desk.forge.pulls(prefix_of(desk.context.loop))}
        numbers = {followed.number for followed in self._memory.followed().values()}
        unknown = [pull for number, pull in pulls.items() if number not in numbers]
        branches = {desk.branch(task): task for task in tasks.ids()} if unknown else {}
        self.unclaimed = sum(pull.branch not in branches for pull in unknown)
        for pull in unknown:
            if pull.branch in branches and not _is_busy(record := tasks[branches[pull.branch]]):
                self._adopt(record, pull)
        for task, followed in self._memory.followed().items():
            if _is_busy(record := tasks[task]):
                continue
            pull = pulls.get(followed.number) or desk.forge.pull(followed.number)
            if pull.state == "open" and self._tender.tend(record, followed, pull):
                pull = desk.forge.pull(pull.number)
            if pull.state != "open":
                self._end(tasks[task], pull, self._memory.followed()[task].notes)

    def _adopt(self, record: TaskRecord, pull: Pull) -> None:
        task = record.task.id
        notes = self._desk.notes_of(pull) or Notes(task, revision=self._desk.revision(record.task))
        with self._ledger.transaction():
            inherited = None if self._ledger.attempts.of_task(task) else notes
            self._memory.follow(task, Followed(pull.number, pull.url, notes, inherited=inherited))
            if record.state == "pending":
                event = ("found", f"it has a pull request already: {pull.url}")
                self._ledger.tasks.move(task, ["pending"], "in_review", event, detail=pull.url, proof=notes.proof)

    def _end(self, record: TaskRecord, pull: Pull, notes: Notes) -> None:
        desk, ledger, task = self._desk, self._ledger, record.task
        base, merged = desk.tips()[0], pull.state == "merged"
        dropped = not merged and (record.state in ("done", "skipped") or desk.is_withdrawn(task))
        kept = None if merged or dropped else self._as_one_commit(pull, base, task.id)
        with ledger.transaction():
            self._memory.end(task.id, Ended(pull.number, merged))
            if merged:
                verdicts = (a.verdict for a in ledger.attempts.of_task(task.id) if a.order.role == "worker")
                done_by: DoneBy = "gates" if any(v and v.kind == "pass" for v in verdicts) else "branch"
                ledger.tasks.move(
                    *(task.id, [record.state], "done", ("merged", pull.url)),
                    detail=pull.url,
                    history=replace(History(), work=record.history.work),
                    done_by=done_by,
                    commit=pull.merge_commit or notes.checked or None,
                    proof=notes.proof,
                )
            elif not dropped:
                detail = f"pull request {pull.number} was closed without being merged"
                ledger.tasks.move(
                    *(task.id, [record.state], "needs_human", ("needs you", f"discarded: {detail}")),
                    reason="discarded",
                    detail=detail,
                    history=History(feedback=f"discarded: {detail}"),
                    commit=kept,
                )
            elif record.state != "done":
                detail = f"it is no longer wanted, and pull request {pull.number} is closed"
                ledger.tasks.move(task.id, [record.state], "skipped", ("dropped", detail), detail=detail)

    def _as_one_commit(self, pull: Pull, base: str, task: str) -> str | None:
        """A closed pull request's whole change, in the form that `approve` can deliver again."""
        context = self._desk.context
        head = context.repo.resolve(pull.head) or self._desk.remote.head_of(pull.number)
        if not (head and (fork := context.repo.merge_base(head, base))):
            return None
        commit = context.repo.objects.scratch_commit(f"{head}^{{tree}}", fork)
        context.repo.set_refs({context.loop.kept_ref(f"discarded/{digest(task)}"): commit})
        return commit


def _is_busy(record: TaskRecord) -> bool:
    """Work that is under way, or saved and not yet judged, finds the pull request itself when it lands."""
    return record.state == "running" or (record.state == "pending" and record.history.unjudged is not None)
