"""Landing one change: combine it with the tip, check again if that differs, and swap the ref."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from msgspec import Struct
from msgspec.structs import replace

from treadle.errors import TreadleError
from treadle.gates.verify import verify
from treadle.git.command import GitError
from treadle.git.repo import Branch
from treadle.landing import LANDING, TIP, baseline, messages
from treadle.landing.base import require_no_agent
from treadle.ledger import Ledger
from treadle.ledger.tasks import DoneBy
from treadle.model.attempt import CheckRun, Order, Snapshot, Verdict, Work
from treadle.model.task import STATES, History, Proof
from treadle.process.lock import Lock
from treadle.text import listed, one_line
from treadle.workspace.pool import Site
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
    dropped: dict[str, str] = {}  # tasks whose work a merge left out, and why


class Queue:
    def __init__(self, site: Site, ledger: Ledger) -> None:
        self.site = site
        self.ledger = ledger
        self._repo = site.repo
        self._loop = site.loop
        self._holding: list[int] = []

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Wait until nobody else is landing, and finish what a dead process left half done."""
        with Lock.take(self.site.state / "locks" / f"{self._loop.name}.landing") as lock:
            self._holding = [lock.descriptor]
            if intent := self.ledger.facts.get(LANDING, Intent):
                tips = filter(None, map(self._repo.resolve, (intent.target, self._loop.kept_ref(TIP))))
                if self._repo.resolve(intent.commit) and any(self._repo.contains(tip, intent.commit) for tip in tips):
                    self._record(intent)
                self.ledger.facts.set(LANDING, None)
            yield

    def branch(self, target: str) -> Branch:
        branch = self._repo.branch(target)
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
        *,
        approval: str | None = None,
        make_way: Callable[[], None] = lambda: None,
    ) -> Verdict:
        """Call this in a `turn`. The work has landed if a pass is returned. `approval` is a person's note."""
        approved = approval is not None
        while True:
            branch = self.branch(order.target)
            if not branch.commit:
                name = order.target.removeprefix("refs/heads/")
                raise TreadleError(f"the branch {name} is gone. The work is kept on {order.kept_ref}", "run again")
            if verdict is None or verdict.base != branch.commit:
                combined = self.combined(branch.commit, order, work)
                verdict = self.check(branch.commit, order, work, combined, slot, halt, approved=approved)
                if verdict.kind != "pass":
                    return verdict
                continue  # the checks took time, in which a person may have committed
            message = self.site.mask.text(messages.for_task(order, verdict, approved=approved))
            commit = self._repo.commit(verdict.tree, [branch.commit], message)
            self.ledger.attempts.save_verdict(order.id, verdict)
            make_way()
            done_by: DoneBy = "person" if approved else "gates"
            self.move(
                branch, Intent(order.target, commit, order.task.id, order.id, done_by, verdict.proof, approval or "")
            )
            baseline.remember(self.ledger, order.loop, commit, verdict.on_tree)
            return verdict

    def move(self, branch: Branch, intent: Intent) -> None:
        """Move a branch from where it was seen, together with the checkout that holds it, if one does."""
        self.ledger.facts.set(LANDING, intent)
        try:
            if branch.worktree:
                self._repo.fast_forward(branch.worktree, intent.commit, self._holding)
            else:
                follower = {self._loop.kept_ref(TIP): intent.commit} if intent.target == self._loop.ref else {}
                self._repo.set_refs(
                    {intent.target: intent.commit, **follower}, {intent.target: branch.commit}, self._holding
                )
        except GitError as error:
            name = intent.target.removeprefix("refs/heads/")
            raise TreadleError(
                f"{name} cannot be moved: {error.message}", "mend that and try again; the work is kept"
            ) from None
        self._record(intent)

    def combined(self, tip: str, order: Order, work: Work) -> Snapshot | Verdict:
        """The change made to `tip` instead of to its base, or the conflict that prevents that."""
        assert work.snapshot
        if tip == order.base:
            return work.snapshot
        objects = self._repo.objects
        merged = objects.apply(order.base, work.snapshot.commit, tip)
        if merged.conflicts:
            return Verdict(
                "fail", "conflict", f"other work changed the same lines of {listed(merged.conflicts)}", base=tip
            )
        return replace(work.snapshot, tree=merged.tree, changed=merged.tree != objects.tree_of(tip))

    def check(
        self,
        tip: str,
        order: Order,
        work: Work,
        combined: Snapshot | Verdict,
        slot: Slot,
        halt: Callable[[], bool],
        *,
        approved: bool = False,
        before: Callable[[], Sequence[CheckRun]] = tuple,
    ) -> Verdict:
        if isinstance(combined, Verdict):
            return combined
        on_tip = replace(order, base=tip, start=tip, before=baseline.known(self.ledger, tip))
        verdict = verify(on_tip, combined, work.result, slot, halt, approved=approved, before=before)
        if verdict.reason == "check_failed" and tip != order.base:
            return replace(verdict, detail=f"together with the work that has landed since, {verdict.detail}")
        return verdict

    def _record(self, intent: Intent) -> None:
        tasks, journal = self.ledger.tasks, self.ledger.journal
        with self.ledger.transaction():
            self.ledger.facts.set(LANDING, None)
            for task, why in intent.dropped.items():
                history = History(feedback=f"conflict: {why}", work=tasks[task].history.work)
                tasks.move(
                    task, STATES, "pending", ("reopened", one_line(why)), reason="conflict", detail=why, history=history
                )
            if intent.task and intent.done_by:
                self._record_landing(intent, intent.task)
            elif intent.task:
                journal.decide(intent.task, "undo", "", intent.note)
                tasks.move(
                    intent.task, STATES, "skipped", ("undone", intent.commit[:10]), detail="undone", history=History()
                )

    def _record_landing(self, intent: Intent, task: str) -> None:
        record = self.ledger.tasks[task]
        if intent.done_by == "person":
            self.ledger.journal.decide(task, "approve", record.detail, intent.note)
        worked = self.ledger.attempts.end_open(task, "land")
        self.ledger.runs.count_task(failed=False)
        self.ledger.tasks.move(
            *(task, STATES, "done", ("landed", f"{intent.commit[:10]} ({intent.proof})")),
            attempts=record.attempts + worked,
            history=History(work=intent.attempt),
            done_by=intent.done_by,
            commit=intent.commit,
            unmerged=intent.target == self._loop.ref,
            proof=intent.proof,
        )
