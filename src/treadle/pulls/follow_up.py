"""One open pull request: send it back to the agent, bring it up to date, or at level 3 merge it."""

from collections.abc import Callable

from msgspec.structs import replace

from treadle.forges.base import Pull, Queue, Refused, Review, Status
from treadle.gates.checks import Checker, check_commit
from treadle.model.attempt import Stage
from treadle.model.task import Reason, Task, TaskRecord
from treadle.project.slots import Slots
from treadle.pulls import carried_attempts, drafts
from treadle.pulls.context import PullContext
from treadle.pulls.faults import ci_text, review_text, standing_reviews
from treadle.pulls.memory import OpenPull, Rework
from treadle.pulls.mergeable import obstacle_to
from treadle.text import counted, excerpt, listed

_DIFF = 30_000


class FollowUp:
    def __init__(self, pulls: PullContext, slots: Slots, halt: Callable[[], bool]) -> None:
        self._pulls = pulls
        self._slots = slots
        self._halt = halt
        self._context, self._ledger = pulls.context, pulls.context.ledger
        self._said: dict[str, str] = {}

    def advance(self, record: TaskRecord, followed: OpenPull, pull: Pull) -> bool:
        """Take a pull request one step on. True if it has been merged, or is about to be."""
        pulls, task = self._pulls, record.task
        if record.state == "done" and followed.rework:
            return self._needs_no_rework(record, followed, pull)
        if record.state != "in_review" or pull.base != pulls.base:
            return False
        base, head = pulls.tips(task.id)
        pull, queue = replace(pull, head=head or ""), pulls.forge.queue(pull)
        if not head or pulls.why_unusable(task) or pulls.is_withdrawn(task):
            self._leave_queue(followed, pull, queue)
            return False
        replies: list[Review] = []
        if followed.notes.held:
            followed, replies = drafts.follow(pulls, task, followed, pull)
            pull = replace(pulls.forge.pull(pull.number), head=head)
        reviews = standing_reviews(pulls.forge, [*pulls.forge.reviews(pull.number), *replies])
        unanswered = [review for review in reviews if review.id not in followed.notes.answered]
        if followed.notes.held:  # no call is paid for CI or a conflict before a person wants the work
            if rework := self._rework_for(task, followed, unanswered, [], [], base, head):
                self._send_back(record, followed, pull, rework, unanswered)
            return False
        statuses = pulls.forge.statuses(head)
        merged, reticked = pulls.combined(task, head, base)
        rework = self._rework_for(task, followed, unanswered, statuses, merged.conflicts, base, head)
        if queue == "inside" and not (rework and self._leave_queue(followed, pull, queue)):
            return False
        if rework:
            self._send_back(record, followed, pull, rework, unanswered)
            return False
        obstacle = obstacle_to(pulls, pull, followed.notes, reviews, statuses)
        behind = not self._context.repo.contains(head, base)
        if reticked or (not obstacle and (behind or head != followed.notes.checked)):
            commit = pulls.merge_commit(task, merged.tree, head, base) if behind else head
            if not self._passes(record, followed, pull, commit, base):
                return False
            if behind and (reticked or queue == "none"):  # a queue brings the base in by itself
                obstacle = self._bring_up_to_date(task, pull, commit)
            elif not behind:
                self._note(task, pull, checked=head)
        obstacle = obstacle or (pulls.forge.merge(pull) if queue == "none" else pulls.forge.enqueue(pull))
        if not obstacle and queue != "none":
            self._note(task, pull, queued=head)
            self._ledger.journal.add("queued", f"{pull.url} is in the merge queue", task.id)
        if obstacle and self._context.loop.level == 3 and self._said.get(task.id) != obstacle:
            self._said[task.id] = obstacle
            self._ledger.journal.add("not merged", f"{pull.url}: {obstacle}", task.id)
        return not obstacle

    def remind(self, record: TaskRecord, followed: OpenPull) -> None:
        """Put what the rework is for back in the task's feedback.

        A failed attempt, or `retry`, replaces the feedback; the next attempt must still know what to fix.
        """
        rework, history = followed.rework, record.history
        if rework and record.state == "pending" and (feedback := rework.feedback) not in history.feedback:
            history = replace(history, feedback=f"{feedback}\n\n{history.feedback}".strip())
            self._ledger.transitions.requeue(record, "mending", rework.summary, history, record.reason, record.detail)

    def _leave_queue(self, followed: OpenPull, pull: Pull, queue: Queue) -> bool:
        """What a person put there stays."""
        if ours := queue == "inside" and followed.notes.queued == pull.head:
            self._pulls.forge.dequeue(pull)
        return ours

    def _bring_up_to_date(self, task: Task, pull: Pull, commit: str) -> str:
        """Bring a pull request up to its base. Returns why it cannot be merged just now."""
        try:
            self._pulls.remote.push(commit, pull.branch, pull.head)
        except Refused as refusal:
            return f"{pull.base} cannot be merged into it: {refusal.message}"
        self._note(task, pull, checked=commit)
        return f"{pull.base} has been merged into it, so the forge's checks run again"

    def _note(self, task: Task, pull: Pull, **changes: str) -> None:
        followed = self._pulls.memory.followed()[task.id]
        notes = replace(followed.notes, **changes)
        self._pulls.memory.follow(task.id, replace(followed, notes=notes))
        self._pulls.renote(pull, notes)

    def _rework_for(
        self,
        task: Task,
        followed: OpenPull,
        reviews: list[Review],
        statuses: list[Status],
        conflicts: list[str],
        base: str,
        head: str,
    ) -> Rework | None:
        pulls, excused = self._pulls, followed.notes.excused == head
        failed = [status for status in statuses if status.state == "failed" and not excused]
        reasons = [
            *(["the issue was edited"] if followed.notes.revision != pulls.revision(task) else []),
            *(["a review asks for changes"] if reviews else []),
            *(["the forge's checks failed"] if failed else []),
            *([f"it conflicts with {pulls.base} in {listed(conflicts)}"] if conflicts else []),
        ]
        evidence = [ci_text(pulls.forge, failed, head)] if failed else []
        if conflicts:
            diff = self._context.repo.objects.diff(pulls.fork_point(head, base), head).decode(errors="replace")
            evidence.append(
                f"The files are now {pulls.base}'s. Make this change again on them:\n{excerpt(diff, _DIFF)}"
            )
        ids, redoes = tuple(review.id for review in reviews), head if conflicts else ""
        return Rework("; ".join(reasons), "\n\n".join(evidence), ids, bool(failed), redoes) if reasons else None

    def _send_back(
        self, record: TaskRecord, followed: OpenPull, pull: Pull, rework: Rework, reviews: list[Review]
    ) -> None:
        pulls, ledger, task, notes = self._pulls, self._ledger, record.task, followed.notes
        edited = notes.revision != pulls.revision(task)
        spent = rework.ci and not (reviews or edited) and notes.ci_reworks >= self._context.loop.limits.attempts
        rework = replace(rework, evidence=self._context.pool.mask.text(rework.evidence))
        # The design stands, and lint would only find that the checks pass already.
        earlier = carried_attempts.counts(record.history)  # of a job that ended in the middle of this very rework
        feedback = f"{rework.feedback}\n\n{earlier.feedback}".strip()
        history = replace(earlier, feedback=feedback, phase="work", lint_overruled=True)
        history = replace(history, rework=not (edited or rework.redoes))
        reason: Reason = "check_failed" if rework.ci else "review"
        if rework.redoes:
            reason = "conflict"
        if spent:
            notes = replace(notes, ci_reworks=0)
            pulls.renote(pull, notes)
        with ledger.transaction():
            pulls.memory.follow(task.id, replace(followed, notes=notes, rework=rework))
            if edited:
                ledger.journal.decide(task.id, "retry", f"pull request {pull.number}", "The issue has been edited.")
            for review in reviews:
                about = f"pull request {pull.number}, reviewed by {review.author}"
                ledger.journal.decide(task.id, "answer", about, review_text(review))
            if spent:
                lead = f"the forge's checks still fail after {counted(followed.notes.ci_reworks, 'rework')}"
                ledger.transitions.ask(record, reason, f"{lead}\n{rework.evidence}", history)
            else:
                ledger.transitions.requeue(record, "reopened", rework.summary, history, reason, rework.summary)

    def _needs_no_rework(self, record: TaskRecord, followed: OpenPull, pull: Pull) -> bool:
        """Put a task back in review.

        A person agreed with an agent that changed nothing. The task is still not done until it is merged.
        """
        assert followed.rework
        task, was = record.task, followed.notes
        head = self._pulls.tips(task.id)[1] or ""
        answered = (*was.answered, *followed.rework.reviews)
        notes = replace(was, answered=answered, revision=self._pulls.revision(task), excused=head)
        self._pulls.renote(pull, notes)
        with self._ledger.transaction():
            self._pulls.memory.follow(task.id, replace(followed, notes=notes, rework=None))
            text, commit = f"{pull.url} stays as it is", notes.checked or None
            self._ledger.transitions.deliver(record, "proposed", text, url=pull.url, proof=notes.proof, commit=commit)
        return False

    def _passes(self, record: TaskRecord, followed: OpenPull, pull: Pull, commit: str, base: str) -> bool:
        """Check a tree that no attempt made. If it fails, the task goes back to the agent."""
        task, result = record.task, self._ledger.attempts.result_of(record.history.work)
        checker = Checker.outside_an_attempt(self._slots.spare(), "pulls", self._halt, task.id, result)
        if problem := check_commit(checker, task, commit, Stage.MERGED, base):
            rework = Rework(f"its checks fail together with {self._pulls.base}", problem, ci=True)
            self._send_back(record, followed, pull, rework, [])
        return not problem
