"""Keeping the ledger in step with the forge: which pull requests there are, and how each has ended."""

import time
from collections.abc import Callable

from msgspec.structs import replace

from treadle.forges.base import Pull
from treadle.ledger.transitions import DoneBy
from treadle.model.task import History, Task, TaskRecord
from treadle.project.slots import Slots
from treadle.pulls.context import PullContext
from treadle.pulls.follow_up import FollowUp
from treadle.pulls.memory import EndedPull, OpenPull, PullMarker, Spent
from treadle.pulls.remote import digest, prefix_of
from treadle.stack import messages

_FRESH_FOR = 30  # seconds


class Reconciler:
    def __init__(self, pulls: PullContext, slots: Slots, halt: Callable[[], bool]) -> None:
        self.unclaimed = 0  # open pull requests of this loop's whose task is not known
        self._pulls = pulls
        self._ledger, self._memory = pulls.context.ledger, pulls.memory
        self._follow_up = FollowUp(pulls, slots, halt)
        self._looked_at: float | None = None
        self._recalled: set[str] = set()

    def forget(self) -> None:
        """The next lap asks the forge."""
        self._looked_at = None

    def refresh(self) -> None:
        if self._looked_at is None or time.monotonic() - self._looked_at > _FRESH_FOR:
            self._looked_at = time.monotonic()
            self._look()
        for task, followed in self._memory.followed().items():
            self._follow_up.remind(self._ledger.tasks[task], followed)

    def recalls(self, record: TaskRecord) -> bool:
        """Whether the forge has a pull request for this task that the ledger lacks. If so, the task is moved on."""
        pulls, task = self._pulls, record.task
        if task.id in self._recalled or task.id in self._memory.followed():
            return False
        self._recalled.add(task.id)
        known = self._memory.ended(task.id).number
        for pull in reversed(pulls.forge.pulls_from(pulls.branch(task.id))):
            notes = pulls.notes_of(pull)
            if pull.state == "open":
                self.forget()
                return True
            if pull.number > known and notes and (pulls.issue_of(task) or notes.title == digest(task.title)):
                self._end(record, pull, notes)
                return True
        return False

    def has_merged_any(self) -> bool:
        """Whether the forge has merged any of this loop's pull requests.

        A squash may leave out the trailers by which git would tell.
        """
        pulls, prefix = self._pulls, prefix_of(self._pulls.context.loop)
        merged = (pull for pull in pulls.forge.ended_pulls() if pull.state == "merged")
        return any(pull.branch.startswith(prefix) and pulls.notes_of(pull) for pull in merged)

    def _look(self) -> None:
        pulls, tasks = self._pulls, self._ledger.tasks
        by_number = {pull.number: pull for pull in pulls.forge.pulls(prefix_of(pulls.context.loop))}
        numbers = {followed.number for followed in self._memory.followed().values()}
        unknown = [pull for number, pull in by_number.items() if number not in numbers]
        branches = {pulls.branch(task): task for task in tasks.ids()} if unknown else {}
        self.unclaimed = sum(pull.branch not in branches for pull in unknown)
        for pull in unknown:
            if pull.branch in branches and not _is_busy(record := tasks[branches[pull.branch]]):
                self._adopt(record, pull)
        for task, followed in self._memory.followed().items():
            if _is_busy(record := tasks[task]):
                continue
            pull = by_number.get(followed.number) or pulls.forge.pull(followed.number)
            if pull.state == "open" and self._follow_up.advance(record, followed, pull):
                pull = pulls.forge.pull(pull.number)
            if pull.state != "open":
                self._end(tasks[task], pull, self._memory.followed()[task].notes)

    def _adopt(self, record: TaskRecord, pull: Pull) -> None:
        task = record.task.id
        notes = self._pulls.notes_of(pull) or PullMarker(task, revision=self._pulls.revision(record.task))
        with self._ledger.transaction():
            inherited = (
                None if self._ledger.attempts.of_task(task) else Spent(notes.calls, notes.priced, notes.cost_usd)
            )
            self._memory.follow(task, OpenPull(pull.number, pull.url, notes, inherited=inherited))
            # A job may have died just after it had proposed held work.
            if record.state == "pending" or (record.state == "needs_human" and self._has_pushed_its_work(record)):
                text = f"it has a pull request already: {pull.url}"
                self._ledger.transitions.deliver(record, "found", text, url=pull.url, proof=notes.proof)

    def _has_pushed_its_work(self, record: TaskRecord) -> bool:
        work, head = record.history.work, self._pulls.tips(record.task.id)[1]
        return bool(
            work and head and messages.trailer(self._pulls.context.repo.log("-1", head)[0], messages.ATTEMPT) == work
        )

    def _end(self, record: TaskRecord, pull: Pull, notes: PullMarker) -> None:
        pulls, ledger, task = self._pulls, self._ledger, record.task
        base, merged = pulls.tips()[0], pull.state == "merged"
        dropped = not merged and (record.state in ("done", "skipped") or pulls.is_withdrawn(task))
        kept = None if merged or dropped else self._as_one_commit(pull, base, task.id)
        if merged:
            self._close_issue(task, pull)
        with ledger.transaction():
            self._memory.end(task.id, EndedPull(pull.number, merged))
            if merged:
                verdicts = (a.verdict for a in ledger.attempts.of_task(task.id) if a.order.role == "worker")
                done_by: DoneBy = "gates" if any(v and v.kind == "pass" for v in verdicts) else "branch"
                history, commit = History(work=record.history.work), pull.merge_commit or notes.checked or None
                ledger.transitions.finish(
                    record,
                    "merged",
                    pull.url,
                    by=done_by,
                    proof=notes.proof,
                    history=history,
                    detail=pull.url,
                    commit=commit,
                )
            elif not dropped:
                detail = f"pull request {pull.number} was closed without being merged"
                ledger.transitions.ask(record, "discarded", detail, History(feedback=f"discarded: {detail}"), kept)
            elif record.state != "done":
                detail = f"it is no longer wanted, and pull request {pull.number} is closed"
                ledger.transitions.skip(record, "dropped", detail, detail=detail)
                if thread := self._memory.thread(task.id):  # its issue is out of sight until it is reopened
                    self._memory.keep(task.id, replace(thread, finished=0.0))

    def _close_issue(self, task: Task, pull: Pull) -> None:
        """Close a merged task's issue. The forge heeds `Closes` only on the default branch."""
        forge, number = self._pulls.forge, self._pulls.issue_of(task)
        issue = forge.issue(number) if number and pull.base != forge.default_branch() else None
        if issue and issue.open and forge.past(issue).reopened < pull.merged_at:
            forge.close_issue(issue.number)

    def _as_one_commit(self, pull: Pull, base: str, task: str) -> str | None:
        """A closed pull request's whole change, in the form that `approve` can deliver again."""
        context = self._pulls.context
        head = context.repo.resolve(pull.head) or self._pulls.remote.head_of(pull.number)
        if not (head and (fork := context.repo.merge_base(head, base))):
            return None
        commit = context.repo.objects.scratch_commit(f"{head}^{{tree}}", fork)
        context.repo.set_refs({context.loop.kept_ref(f"discarded/{digest(task)}"): commit})
        return commit


def _is_busy(record: TaskRecord) -> bool:
    """Whether a task has work in hand.

    Work that is under way, or saved and not yet judged, finds the pull request itself when it lands.
    """
    return record.state == "running" or (record.state == "pending" and record.history.unjudged is not None)
