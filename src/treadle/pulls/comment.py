"""What an issue's one comment says: for a stop, the reason, the evidence and the fix."""

from treadle.model.task import Reason, TaskRecord
from treadle.pulls.desk import Desk
from treadle.text import counted

_REPLY = "Reply here with what the agent should do differently, or edit the issue."
_APPROVE = "Read the work with `treadle show {id} --diff` and accept it with `treadle approve {id}`. " + _REPLY
_STOPS: dict[Reason | None, tuple[str, str]] = {
    "contract": ("this issue's contract cannot be met, so no agent was called", "Edit the issue as suggested above."),
    "question": ("the agent has a question", "Reply here with the answer."),
    "no_change": ("the agent changed nothing", "If it is done already, run `treadle approve {id}`. " + _REPLY),
    "out_of_scope": ("the work changed files outside the scope", "Widen the scope in the issue. Or: " + _REPLY),
    "too_large": ("the change is larger than `limits.diff_lines`", "Split the issue, or raise that limit."),
    "protected": ("the work touches protected files", _APPROVE),
    "tests_changed": ("the work passes only with its own changes to the tests", _APPROVE),
    "approval": ("the work waits for approval", _APPROVE),
    "review": ("the reviewer does not accept the work", _APPROVE),
    "check_failed": ("a check fails", _REPLY),
    "no_progress": ("the attempts make no progress", _REPLY),
    "conflict": ("the work conflicts with other changes", _REPLY),
    "timeout": ("the agent ran out of time", "Split the issue, or raise the limit named above and reply here."),
    "agent_error": ("the agent failed", "Mend the cause, then reply here."),
    "invalid_result": ("the agent gave no usable result", _REPLY),
    "discarded": ("the work was discarded", "Close this issue if it is not wanted. Or: " + _REPLY),
}
_WHO_COUNTS = "A reply or an edit from someone with write access reopens the task."


def comment_on(desk: Desk, record: TaskRecord, limit: str | None) -> list[str]:
    """`limit` is the one that keeps the run from going on with this task."""
    quote, task = desk.quote, record.task
    followed, ended = desk.memory.followed().get(task.id), desk.memory.ended(task.id)
    if (why := desk.held(task)) and record.state != "done":
        problem, _, fix = why.partition("\n  fix: ")
        lead = "**Treadle has not taken this issue**, and has called no agent for it as it stands."
        return [lead, quote.block(problem), f"**Fix**\n{quote.block(fix or 'edit the issue')}"]
    if record.state in ("needs_human", "failed"):
        what, fix = _STOPS.get(record.reason, ("it needs a person", _REPLY))
        tries = f" after {counted(record.attempts, 'attempt')}" if record.attempts else ""
        return [
            f"**Treadle stopped{tries}**: {what}" + (f" (`{record.reason}`)." if record.reason else "."),
            f"This is about pull request #{followed.number}." if followed else "",
            quote.block(record.detail) if record.detail else "",
            f"**Fix:** {fix.format(id=task.id)}",
            _WHO_COUNTS,
        ]
    if limit:
        return [
            f"**Treadle stopped** before it had finished: `limits.{limit}` was reached.",
            quote.block(record.detail) if record.detail else "",
            "**Fix:** run it again, with a higher limit if need be. It goes on from where it was.",
        ]
    if followed and record.state != "skipped":
        doing = "is mending" if followed.mend and record.state != "done" else "has opened"
        return [f"**Treadle {doing} pull request #{followed.number}** for this issue."]
    if record.state == "done" and ended.merged:
        return [f"**Done:** pull request #{ended.number} is merged."]
    if record.state == "done":
        where = f" in commit `{record.commit[:10]}`" if record.commit else ""
        said = "" if record.commit or not record.detail else quote.block(record.detail)
        return [f"**Treadle has done this**{where}" + (f" (proof: {record.proof})." if record.proof else "."), said]
    if record.state == "skipped":
        return [f"**Treadle has skipped this issue.** `treadle retry {task.id}` takes it up again."]
    return ["**Treadle has this issue in its queue.**"]


def dropped(why: str, ref: str) -> list[str]:
    return [
        f"**Treadle dropped this issue** during the work, because {why}.",
        f"The work is kept on `{ref}` where Treadle ran, and goes on if the issue is open and labelled again.",
    ]
