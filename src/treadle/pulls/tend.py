"""One open pull request: send it back to the agent, bring it up to date, or at level 3 merge it."""

from collections.abc import Callable

from msgspec.structs import replace

from treadle.forges.base import Pull, Review, Status
from treadle.forges.trust import is_ours
from treadle.gates.checks import Checker, first_fault
from treadle.git.detached import remove
from treadle.landing import baseline
from treadle.model.task import History, Reason, State, Task, TaskRecord
from treadle.pulls.desk import Desk
from treadle.pulls.faults import ci_text, review_text, standing_reviews
from treadle.pulls.memory import Followed, Mend
from treadle.steps.slots import Slots
from treadle.text import counted, excerpt, listed

_DIFF = 30_000


class Tender:
    def __init__(self, desk: Desk, slots: Slots, halt: Callable[[], bool]) -> None:
        self._desk = desk
        self._slots = slots
        self._halt = halt
        self._context, self._ledger = desk.context, desk.context.ledger
        self._said: dict[str, str] = {}

    def tend(self, record: TaskRecord, followed: Followed, pull: Pull) -> bool:
        """True if it has been merged."""
        desk, task = self._desk, record.task
        if record.state == "done" and followed.mend:
            return self._needs_no_mend(record, followed, pull)
        if record.state != "in_review" or desk.held(task) or desk.is_withdrawn(task):
            return False
        base, head = desk.tips(task.id)
        if not head or pull.base != desk.base:
            return False
        reviews = standing_reviews(desk.forge, desk.forge.reviews(pull.number))
        unanswered = [review for review in reviews if review.id not in followed.notes.answered]
        statuses = desk.forge.statuses(head)
        merged, reticked = desk.combined(task, head, base)
        if mend := self._mend_for(task, followed, unanswered, statuses, merged.conflicts, base, head):
            self._send_back(record, followed, pull, mend, unanswered)
            return False
        obstacle = self._obstacle(pull, reviews, statuses)
        behind = not self._context.repo.contains(head, base)
        if reticked or (not obstacle and (behind or head != followed.notes.checked)):
            commit = desk.merge_commit(task, merged.tree, head, base) if behind else head
            if not self._passes(record, followed, pull, commit, base):
                return False
            if behind:
                desk.remote.push(commit, pull.branch, head)
                obstacle = f"{desk.base} has been merged into it, so the forge's checks run again"
            notes = replace(followed.notes, checked=commit)
            desk.memory.follow(task.id, replace(followed, notes=notes))
            desk.renote(pull, notes)
        obstacle = obstacle or desk.forge.merge(replace(pull, head=head))
        if obstacle and self._context.loop.level == 3 and self._said.get(task.id) != obstacle:
            self._said[task.id] = obstacle
            self._ledger.journal.add("not merged", f"{pull.url}: {obstacle}", task.id)
        return not obstacle

    def remind(self, record: TaskRecord, followed: Followed) -> None:
        """A failed attempt, or `retry`, replaces the feedback; the next attempt must still know what to mend."""
        mend, history = followed.mend, record.history
        if mend and record.state == "pending" and (feedback := _feedback(mend)) not in history.feedback:
            self._ledger.tasks.move(
                record.task.id,
                ["pending"],
                "pending",
                ("mending", mend.summary),
                reason=record.reason,
                detail=record.detail,
                history=replace(history, feedback=f"{feedback}\n\n{history.feedback}".strip()),
            )

    def _mend_for(
        self,
        task: Task,
        followed: Followed,
        reviews: list[Review],
        statuses: list[Status],
        conflicts: list[str],
        base: str,
        head: str,
    ) -> Mend | None:
        desk, excused = self._desk, followed.notes.excused == head
        failed = [status for status in statuses if status.state == "failed" and not excused]
        reasons = [
            *(["the issue was edited"] if followed.notes.revision != desk.revision(task) else []),
            *(["a review asks for changes"] if reviews else []),
            *(["the forge's checks failed"] if failed else []),
            *([f"it conflicts with {desk.base} in {listed(conflicts)}"] if conflicts else []),
        ]
        evidence = [ci_text(desk.forge, failed)] if failed else []
        if conflicts:
            diff = self._context.repo.objects.diff(desk.fork_point(head, base), head).decode(errors="replace")
            evidence.append(f"The files are now {desk.base}'s. Make this change again on them:\n{excerpt(diff, _DIFF)}")
        ids, redoes = tuple(review.id for review in reviews), head if conflicts else ""
        return Mend("; ".join(reasons), "\n\n".join(evidence), ids, bool(failed), redoes) if reasons else None

    def _send_back(self, record: TaskRecord, followed: Followed, pull: Pull, mend: Mend, reviews: list[Review]) -> None:
        desk, ledger, task, notes = self._desk, self._ledger, record.task, followed.notes
        edited = notes.revision != desk.revision(task)
        spent = mend.ci and not (reviews or edited) and notes.ci_mends >= self._context.loop.limits.attempts
        mend = replace(mend, evidence=self._context.site.mask.text(mend.evidence))
        # The design stands, and lint would only find that the checks pass already.
        history = History(feedback=_feedback(mend), phase="work", lint_overruled=True)
        reason: Reason = "conflict" if mend.redoes else "check_failed" if mend.ci else "review"
        if spent:
            notes = replace(notes, ci_mends=0)
            desk.renote(pull, notes)
        with ledger.transaction():
            desk.memory.follow(task.id, replace(followed, notes=notes, mend=mend))
            if edited:
                ledger.journal.decide(task.id, "retry", f"pull request {pull.number}", "The issue has been edited.")
            for review in reviews:
                about = f"pull request {pull.number}, reviewed by {review.author}"
                ledger.journal.decide(task.id, "answer", about, review_text(review))
            if spent:
                lead = f"the forge's checks still fail after {counted(followed.notes.ci_mends, 'mend')}"
                event, detail = ("needs you", lead), f"{lead}\n{mend.evidence}"
            else:
                event, detail = ("reopened", mend.summary), mend.summary
            state: State = "needs_human" if spent else "pending"
            ledger.tasks.move(task.id, ["in_review"], state, event, reason=reason, detail=detail, history=history)

    def _needs_no_mend(self, record: TaskRecord, followed: Followed, pull: Pull) -> bool:
        """A person agreed with an agent that changed nothing. The task is still not done until it is merged."""
        assert followed.mend
        task, was = record.task, followed.notes
        head = self._desk.tips(task.id)[1] or ""
        answered = (*was.answered, *followed.mend.reviews)
        notes = replace(was, answered=answered, revision=self._desk.revision(task), excused=head)
        self._desk.renote(pull, notes)
        with self._ledger.transaction():
            self._desk.memory.follow(task.id, replace(followed, notes=notes, mend=None))
            event, commit = ("proposed", f"{pull.url} stays as it is"), notes.checked or None
            self._ledger.tasks.move(
                task.id, ["done"], "in_review", event, detail=pull.url, commit=commit, proof=notes.proof
            )
        return False

    def _obstacle(self, pull: Pull, reviews: list[Review], statuses: list[Status]) -> str:
        """Why Treadle may not merge it."""
        if self._context.loop.level < 3:
            return "that is for a person"
        if pull.draft or not is_ours(self._desk.forge, pull.author):
            return "it is a draft" if pull.draft else "someone without write access opened it"
        if objectors := sorted({review.author for review in reviews if review.verdict == "changes"}):
            return f"{listed(objectors)} asked for changes, and has not approved since"
        if waiting := [status.name for status in statuses if status.state != "passed"]:
            return f"these checks have not passed: {listed(waiting)}"
        # Just after a push there are none yet, which looks the same as having none.
        return "" if statuses else "the forge has reported no check on it"

    def _passes(self, record: TaskRecord, followed: Followed, pull: Pull, commit: str, base: str) -> bool:
        """Check a tree that no attempt made. If it fails, the task goes back to the agent."""
        context, task, loop = self._context, record.task, self._context.loop
        logs, slot = context.project.state / "pulls" / loop.name, self._slots.spare()
        remove(logs)
        attempt = self._ledger.attempts[record.history.work] if record.history.work else None
        checker = Checker(slot, logs, self._halt, task.id, attempt.work.result if attempt and attempt.work else None)
        runs = checker.run(commit, dict.fromkeys((*task.check, *loop.check)), "merged")
        before = baseline.measure(slot, base, self._halt) if loop.allow_red else []
        if problem := first_fault(runs, before, tolerant=loop.allow_red):
            mend = Mend(f"its checks fail together with {self._desk.base}", problem, ci=True)
            self._send_back(record, followed, pull, mend, [])
        return not problem


def _feedback(mend: Mend) -> str:
    return f"The work is in a pull request, which must be mended: {mend.summary}.\n{mend.evidence}".strip()
