"""Landing one change: combine it with the tip, check again if that differs, and swap the ref."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager

from msgspec import Struct
from msgspec.structs import replace

from treadle.delivery import baseline, edited_list
from treadle.delivery.checkout_edits import clear, require_no_agent
from treadle.delivery.convention import message_for
from treadle.delivery.harvest import harvest
from treadle.delivery.recheck import recheck
from treadle.errors import TreadleError
from treadle.git.command import GitError
from treadle.git.repo import Branch
from treadle.ledger import Ledger
from treadle.ledger.facts import Fact
from treadle.ledger.transitions import DoneBy
from treadle.model.attempt import Order, Verdict, Work
from treadle.model.task import Aside, History, Proof, TaskRecord, proof_in_words
from treadle.process.lock import Lock
from treadle.project.context import Context
from treadle.stack import TIP
from treadle.stack.aside import Leaving, bring_back, set_aside
from treadle.stack.dropped import follow_decision
from treadle.stack.history import GitHistory
from treadle.workspace.slot import Slot


class Intent(Struct, frozen=True):
    """A move of a branch, recorded before it is made. After a crash, git says whether it was."""

    target: str
    commit: str
    task: str | None = None
    attempt: str | None = None
    done_by: DoneBy | None = None  # None: the task is undone
    proof: Proof | None = None
    note: str = ""
    untestable: str = ""
    undone: Aside | None = None  # the commits that an `undo` reverts
    leavings: list[Leaving] = []  # work that is set aside
    copies: dict[str, str] = {}  # by task, where its commit has been made again
    was: str | None = None  # where the branch stood
    lists: list[edited_list.EditedList] = []


@contextmanager
def landing_lock(context: Context) -> Iterator["Queue"]:
    """Wait until nobody else is landing. It is the only way to get a Queue."""
    with Lock.take(context.project.state / "locks" / f"{context.loop.name}.landing") as lock:
        queue = Queue(context, [lock.descriptor])
        queue.finish_interrupted_move()
        yield queue


class Queue:
    """The right to move the loop's branches."""

    def __init__(self, context: Context, holding: Sequence[int]) -> None:
        self.context = context
        self.ledger, self._repo, self._loop = context.ledger, context.repo, context.loop
        self._holding = holding

    def finish_interrupted_move(self) -> None:
        if intent := self.ledger.facts.get(Fact.LANDING, Intent):
            if self._was_made(intent):
                self._record(intent)
            else:
                self._abandon(intent)

    def branch(self, target: str) -> Branch:
        branch = self._repo.branch(target)
        if self._repo.is_being_rewritten(target):
            name = target.removeprefix("refs/heads/")
            raise TreadleError(f"a rebase or a bisection of {name} is under way", "finish it, and run again")
        if branch.worktree and target == self._loop.ref:
            raise TreadleError(
                f"{self._loop.branch} is checked out in {branch.worktree}, so nothing can land on it",
                f"switch that checkout to another branch, or run `git switch --detach {self._loop.branch}` there",
            )
        if branch.worktree:
            require_no_agent(self.ledger, branch.worktree.resolve())
        return branch

    def land(
        self,
        order: Order,
        work: Work,
        verdict: Verdict | None,
        slot: Slot,
        halt: Callable[[], bool],
        approval: str | None,
    ) -> Verdict:
        """Commit the work on its target. The work has landed if a pass is returned. `approval` is a person's note."""
        approved = approval is not None
        while True:
            branch = self.branch(order.target)
            if not branch.commit:
                name = order.target.removeprefix("refs/heads/")
                raise TreadleError(f"the branch {name} is gone. The work is kept on {order.kept_ref}", "run again")
            if verdict is None or verdict.base != branch.commit:
                verdict = recheck(self.ledger, branch.commit, order, work, slot, halt, approved=approved)
                if verdict.kind != "pass":
                    return verdict
                continue  # the checks took time, in which a person may have committed
            message = message_for(self.context, order, work, verdict, approved=approved)
            if isinstance(message, Verdict):
                return message
            commit = self._repo.commit(verdict.tree, [branch.commit], message, halt)
            self.ledger.attempts.save_verdict(order.id, verdict)
            if branch.worktree:
                clear(self.context, order.task.id)
            done_by: DoneBy = "person" if approved else "gates"
            intent = Intent(order.target, commit, order.task.id, order.id, done_by, verdict.proof, approval or "")
            self.move(branch, replace(intent, untestable=verdict.untestable))
            baseline.remember(self.ledger, order.loop, commit, verdict.on_tree)
            return verdict

    def move(self, branch: Branch, intent: Intent, ticks: Collection[str] = ()) -> None:
        """Move a branch from where it was seen, together with the checkout that holds it, if one does.

        `ticks` are the tasks that the move finishes there, beside the intent's own.
        """
        intent = replace(intent, was=branch.commit)
        if branch.worktree:
            finished = [*ticks, *([intent.task] if intent.task and intent.done_by else [])]
            intent = replace(intent, lists=edited_list.edited_lists(self.context, branch, intent.commit, finished))
        self.ledger.facts.set(Fact.LANDING, intent)
        try:
            if branch.worktree:
                edited_list.prepare(self.context, intent.lists)
                self._repo.fast_forward(branch.worktree, intent.commit, self._holding)
            else:
                follower = {self._loop.kept_ref(TIP): intent.commit} if intent.target == self._loop.ref else {}
                self._repo.set_refs(
                    {intent.target: intent.commit, **follower}, {intent.target: branch.commit}, self._holding
                )
        except GitError as error:
            self._abandon(intent)
            name = intent.target.removeprefix("refs/heads/")
            raise TreadleError(
                f"{name} cannot be moved: {error.message}", "fix that and try again; the work is kept"
            ) from None
        self._record(intent)

    def _was_made(self, intent: Intent) -> bool:
        """Whether git has the move.

        A branch that was to move back has the new commit already, so it must also have left the old one.
        """
        refs = (intent.target, self._loop.kept_ref(TIP)) if intent.target == self._loop.ref else (intent.target,)
        tips = [tip for tip in map(self._repo.resolve, refs) if tip and tip != intent.was]
        return bool(self._repo.resolve(intent.commit)) and any(self._repo.contains(tip, intent.commit) for tip in tips)

    def _abandon(self, intent: Intent) -> None:
        edited_list.take_back(self.context, intent.lists)
        self.ledger.facts.set(Fact.LANDING, None)

    def _record(self, intent: Intent) -> None:
        ledger = self.ledger
        with ledger.transaction():
            ledger.facts.set(Fact.LANDING, None)
            GitHistory(self.context).note_move(intent.target, intent.was, intent.commit)
            for task, commit in intent.copies.items():
                ledger.tasks.relocate(task, commit, unmerged=True)
                bring_back(ledger, task, commit)
            set_aside(ledger, intent.leavings)
            if intent.task and intent.done_by:
                self._record_landing(intent, ledger.tasks[intent.task], intent.done_by)
            elif intent.task:
                self.record_undo(intent, intent.task)

    def record_undo(self, intent: Intent, task: str) -> None:
        ledger, commit = self.ledger, intent.commit[:10]
        ledger.journal.decide(task, "undo", "", intent.note)
        for part in (part for part in ledger.tasks.parts_of(task) if intent.undone and part.state == "done"):
            ledger.transitions.skip(part, "undone", commit, History(), "undone")
        ledger.transitions.skip(ledger.tasks[task], "undone", commit, History(aside=intent.undone), "undone")
        follow_decision(ledger, task)

    def _record_landing(self, intent: Intent, record: TaskRecord, by: DoneBy) -> None:
        close_attempt(self.ledger, record, intent.note if by == "person" else None)
        harvest(self.context, intent.attempt)
        self.ledger.transitions.finish(
            record,
            "landed",
            f"{intent.commit[:10]} ({proof_in_words(intent.proof)})",
            by=by,
            proof=intent.proof,
            history=History(work=intent.attempt),
            detail=intent.untestable,
            commit=intent.commit,
            unmerged=intent.target == self._loop.ref,
        )


def close_attempt(ledger: Ledger, record: TaskRecord, approval: str | None) -> bool:
    """End the open attempt, in the transaction that records a delivery. True if it was a worker's."""
    task = record.task.id
    if approval is not None and record.state != "running":  # else it was recorded before the review
        ledger.journal.decide(task, "approve", record.detail, approval)
    if worked := ledger.attempts.end_open(task, "land"):
        ledger.tasks.count_attempt(task)
    ledger.runs.count_task(failed=False)
    return worked
