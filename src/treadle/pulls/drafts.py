"""In a job nobody can type `treadle approve`, so held work becomes a draft pull request, and is decided there."""

from msgspec.structs import replace

from treadle import patterns
from treadle.forges.base import Pull, Review
from treadle.forges.trust import replies
from treadle.ledger.facts import Fact
from treadle.model.attempt import Snapshot
from treadle.model.task import Reason, Task, TaskRecord
from treadle.pulls.approvals import is_approval
from treadle.pulls.context import PullContext
from treadle.pulls.memory import Hold, OpenPull
from treadle.suites import layouts

_A_COMMENT = 10**15  # added to its id, since a review may have the same
_DRAFTED: tuple[Reason, ...] = ("tests_changed", "protected", "unproved", "approval", "review")


def held_change(pulls: PullContext, record: TaskRecord) -> tuple[str, Snapshot] | None:
    """The base and the files of the work that a stopped task has."""
    attempt = pulls.context.ledger.attempts.get(record.history.work)
    snapshot = attempt.work.snapshot if attempt and attempt.work and record.history.phase != "plan" else None
    is_there = attempt and snapshot and snapshot.changed and pulls.context.repo.resolve(snapshot.commit)
    return (attempt.order.base, snapshot) if attempt and snapshot and is_there else None


def is_to_be_drafted(pulls: PullContext, record: TaskRecord) -> bool:
    """Work that changes CI never is: a branch would run it with the repository's secrets, before anyone has read it."""
    if not (record.state == "needs_human" and record.reason in _DRAFTED and pulls.is_carried):
        return False
    tried, change = pulls.memory.stops(Fact.DRAFTING).get(record.task.id), held_change(pulls, record)
    if not change or (tried and tried.is_given_up and tried.is_of(record)) or pulls.why_unusable(record.task):
        return False
    return not (pulls.context.ledger.listing.is_gone(record.task.id) or ci_files(pulls, change[0], change[1].tree))


def ci_files(pulls: PullContext, base: str, tree: str) -> list[str]:
    is_ci = patterns.matcher((*layouts.ACTIONS, *layouts.OTHER_CI))
    return [change.path for change in pulls.context.repo.objects.changes(base, tree) if is_ci(change.path)]


def would_run_unread(pulls: PullContext, base: str, tree: str) -> list[str]:
    """The changed files of CI that a push from this job would run. A job's own token starts none of its Actions."""
    paths = ci_files(pulls, base, tree) if pulls.is_carried else []
    if paths and pulls.forge.me() == pulls.forge.job_account:
        return [path for path in paths if not patterns.matcher(layouts.ACTIONS)(path)]
    return paths


def renewed(pulls: PullContext, task: Task, hold: Hold, pull: Pull | None) -> Hold:
    """The hold for work that is about to be pushed. Nothing that has been said so far approves that."""
    places = filter(None, (pulls.issue_of(task), pull.number if pull else None))
    comments = (_A_COMMENT + comment.id for number in places for comment in pulls.forge.comments(number))
    reviews = (review.id for review in (pulls.forge.reviews(pull.number) if pull else ()))
    return replace(hold, heard=(*reviews, *comments))


def follow(pulls: PullContext, task: Task, followed: OpenPull, pull: Pull) -> tuple[OpenPull, list[Review]]:
    """Take a maintainer's decision, if there is one. Also gives the replies on the issue that ask for something."""
    forge, hold, issue = pulls.forge, followed.notes.held, pulls.issue_of(task)
    assert hold
    on_issue, on_pull = (
        [c for c in replies(forge, forge.comments(number)) if _A_COMMENT + c.id not in hold.heard] if number else []
        for number in (issue, pull.number)
    )
    last = max((c.id for c in (*on_issue, *on_pull) if is_approval(c.body)), default=0)
    approvers = [c.author for c in (*on_issue, *on_pull) if c.id == last]
    for review in forge.reviews(pull.number):
        approves = review.verdict == "approved" or (review.verdict == "comment" and is_approval(review.body))
        if approves and review.id not in hold.heard and forge.can_write(review.author):
            approvers.append(review.author)
    if approvers or (hold.is_draft and not pull.draft):
        how = f"by {approvers[-1]}" if approvers else "it was marked ready"
        if pull.draft and (refusal := forge.set_draft(pull, False)):
            pulls.context.ledger.journal.add("warning", f"{pull.url} stays a draft: {refusal}", task.id)
        notes = replace(followed.notes, held=None, flags=(), untestable="")
    elif pull.draft and not hold.is_draft:
        how, notes = "", replace(followed.notes, held=replace(hold, is_draft=True))
    else:
        how, notes = "", followed.notes
    if notes != followed.notes:
        pulls.renote(pull, notes)
        with pulls.context.ledger.transaction():
            pulls.memory.follow(task.id, followed := replace(followed, notes=notes))
            if how:
                pulls.context.ledger.journal.decide(task.id, "approve", f"pull request {pull.number}", "")
                pulls.context.ledger.journal.add("approved", f"{pull.url}: {how}", task.id)
    asks = [] if how else [c for c in on_issue if c.id > last]
    return followed, [Review(_A_COMMENT + reply.id, reply.author, "comment", reply.body) for reply in asks]
