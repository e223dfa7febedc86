"""What an issue's one comment says: for a stop, the reason, the evidence and the fix."""

from treadle.i18n import later, speaking, tr
from treadle.model import stops
from treadle.model.reasons import can_be_approved
from treadle.model.task import STUCK, Reason, TaskRecord, proof_in_words
from treadle.pulls import drafts
from treadle.pulls.carrier import PLACE
from treadle.pulls.context import PullContext, is_a_job
from treadle.reports.wording import detail_words, reason_words
from treadle.text import counted

# In each, {reply} stands for this one.
_REPLY = later("Reply here with what the agent should do differently, or edit the issue.")
_APPROVE = later("Read the work with `treadle show {id} --diff`, and reply `approve` to accept it. Or: {reply}")
_APPROVE_AS_SHOWN = later("Reply `approve` to accept it as it is shown here. Or: {reply}")
_LONGEST_DIFF = 40_000
HOW_TO_DECIDE = later(
    "Mark the pull request ready, or reply `approve`, to accept it. To have it changed, submit a review."
)
# Where an issue offers a better way on than a reply.
_FIXES: dict[Reason | None, str] = {
    "contract": later("Correct the task as suggested above. If lint is wrong, reply `approve`."),
    "question": later("Reply here with the answer."),
    "no_change": later("If it is done already, reply `approve`. Or: {reply}"),
    "out_of_scope": later("Widen the scope in the issue. Or: {reply}"),
    "too_large": later("Split the issue, or raise that limit."),
    "timeout": later("Split the issue, or raise the limit named above and reply here."),
    "agent_error": later("Fix the cause, then reply here."),
    "refused": later(
        "Have the forge allow it: each run offers the work again, with no call. If it should be done another "
        "way, reply here."
    ),
    "discarded": later("Close this issue if it is not wanted. Or: {reply}"),
}


def comment_on(pulls: PullContext, record: TaskRecord, limit: str | None) -> list[str]:
    """Word the comment on a task's issue. `limit` is the one that keeps the run from going on with this task."""
    why = pulls.why_unusable(record.task) if record.state != "done" else ""
    with speaking(pulls.context.loop.language):
        return _not_taken(pulls, why) if why else _standing(pulls, record, limit)


def dropped(pulls: PullContext, why: str, ref: str) -> list[str]:
    with speaking(pulls.context.loop.language):
        kept = later(
            "The work is kept on `{ref}` where Treadle ran, and goes on if the issue is open and labelled again."
        )
        return [tr("**Treadle dropped this issue** during the work, because {why}.", why=why), tr(kept, ref=ref)]


def _not_taken(pulls: PullContext, why: str) -> list[str]:
    problem, _, fix = why.partition("\n  fix: ")
    lead = tr("**Treadle has not taken this issue**, and has called no agent for it as it stands.")
    return [lead, pulls.quote.block(problem), f"{tr('**Fix**')}\n{pulls.quote.block(fix or tr('edit the issue'))}"]


def _standing(pulls: PullContext, record: TaskRecord, limit: str | None) -> list[str]:
    task, detail = record.task, pulls.quote.block(detail_words(record.reason, record.detail)) if record.detail else ""
    followed, ended = pulls.memory.followed().get(task.id), pulls.memory.ended(task.id)
    if record.state in STUCK:
        why = reason_words(record.reason) + (f" (`{record.reason}`)" if record.reason else "")
        approve = _APPROVE_AS_SHOWN if pulls.is_carried else _APPROVE
        fix = _FIXES.get(record.reason, approve if can_be_approved(record) else _REPLY)
        lead = (
            later("**Treadle stopped after {tries}**: {why}.")
            if record.attempts
            else later("**Treadle stopped**: {why}.")
        )
        return [
            tr(lead, tries=counted(record.attempts, "attempt"), why=why),
            tr("This is about pull request #{n}.", n=followed.number) if followed else "",
            detail,
            tr("**Fix:** {fix}", fix=tr(fix, id=task.id, reply=tr(_REPLY))),
            tr("A reply or an edit from someone with write access reopens the task.")
            if pulls.issue_of(task)
            else tr("A reply from someone with write access reopens the task, and closing this issue rejects it."),
            *(_held_work(pulls, record) if pulls.is_carried and can_be_approved(record) else ()),
        ]
    if limit:
        return [
            tr("**Treadle stopped** before it had finished: {why}.", why=stops.of(limit).words),
            detail,
            tr("**Fix:** run it again, with a higher limit if need be. Its attempts so far still count."),
        ]
    if followed and record.state != "skipped":
        if followed.rework and record.state != "done":
            return [tr("**Treadle is reworking pull request #{n}** for this issue.", n=followed.number)]
        if followed.notes.held and record.state != "done":
            lead = later("**Pull request #{n} is a draft that waits for you**: {why}.")
            return [tr(lead, n=followed.number, why=reason_words(followed.notes.held.reason)), tr(HOW_TO_DECIDE)]
        return [tr("**Treadle has opened pull request #{n}** for this issue.", n=followed.number)]
    if record.state == "done" and ended.merged:
        return [tr("**Done:** pull request #{n} is merged.", n=ended.number)]
    if record.state == "done":
        proof = f" ({proof_in_words(record.proof)})" if record.proof else ""
        if not record.commit:
            return [tr("**Treadle has done this**{proof}.", proof=proof), detail]
        lead = tr("**Treadle has done this** in commit `{commit}`{proof}.", commit=record.commit[:10], proof=proof)
        return [lead, detail if record.untestable else ""]
    if record.state == "skipped" and is_a_job():
        return [tr("**Treadle has skipped this issue.** Close it and reopen it to take it up again.")]
    if record.state == "skipped":
        return [tr("**Treadle has skipped this issue.** `treadle retry {id}` takes it up again.", id=task.id)]
    if record.state == "running":
        return [tr("**Treadle is working on this issue.**")]
    return [tr("**Treadle has this issue in its queue.**")]


def _held_work(pulls: PullContext, record: TaskRecord) -> list[str]:
    """Show what an approval would accept, where no `treadle show` can."""
    design = pulls.context.ledger.attempts.result_of(record.history.design)
    if design and record.history.phase == "plan":
        return [pulls.quote.block(design.plan, _LONGEST_DIFF)]
    if not (change := drafts.held_change(pulls, record)):
        return []
    base, snapshot = change
    diff = pulls.context.repo.objects.diff(base, snapshot.tree).decode(errors="replace")
    fetch = f"git fetch origin {pulls.carrying_ref} && git diff {base} FETCH_HEAD:{PLACE}/{snapshot.commit}/files"
    unpushed = later(
        "It is on no branch, since that would run its changes to CI with your secrets before you had read them."
    )
    return [
        tr(unpushed) if drafts.ci_files(pulls, base, snapshot.tree) else "",
        tr("This is only a part of the change.") if len(diff) > _LONGEST_DIFF else "",
        tr("To read it in your clone:") + f"\n{pulls.quote.block(fetch)}",
        pulls.quote.block(diff, _LONGEST_DIFF),
    ]
