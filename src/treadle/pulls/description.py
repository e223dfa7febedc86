"""The text of a pull request: what was checked, what that proves, what the reviewer said and what it cost."""

from treadle.forges.posting import marked
from treadle.model.attempt import Order, Verdict, Work
from treadle.pulls.desk import Desk
from treadle.pulls.memory import Mend, Notes
from treadle.text import counted

_PROOFS = {
    "proved": "a check failed before this change and passes with it",
    "held": "the checks passed before this change and still do, so they show only that it broke none",
    "judged": "no check speaks for this change, only a model or a person",
}
_OUTPUT = 3000
_MOST_FINDINGS = 10


def describe(
    desk: Desk, order: Order, work: Work, verdict: Verdict, notes: Notes, mend: Mend | None, *, approved: bool
) -> str:
    quote, issue = desk.quote, desk.issue_of(order.task)
    summary = work.result.summary.strip() if work.result else ""
    parts = [
        f"Closes #{issue}" if issue else f"Task {quote.span(order.task.id)} of the loop {quote.span(order.loop.name)}.",
        f"**Proof: {notes.proof}**: {_PROOFS[notes.proof or 'judged']}.",
        f"**Cost:** {_cost(notes)}.",
        "A person approved this work before it was pushed." if approved else "",
        f"**Last mended because** {quote.span(mend.summary)}." if mend else "",
        "To have it changed, submit a review that comments or requests changes.",
        f"### The agent's summary\n{quote.block(summary, 2000)}" if summary else "",
        f"### Review\n{_review(desk, order)}",
        f"### Checks\nThey ran on a clean checkout of {notes.checked}.",
    ]
    for run in verdict.on_tree:
        output = f"\n{quote.block(run.output, _OUTPUT)}" if run.output.strip() else " It printed nothing."
        parts.append(f"{quote.span(run.command, 500)} exited {run.exit_code} after {run.seconds:.1f} s.{output}")
    return marked(notes, parts)


def _cost(notes: Notes) -> str:
    calls, unknown = counted(notes.calls, "agent call"), notes.calls - notes.priced
    if not notes.priced:
        return f"{calls}, of unknown cost"
    return f"{calls}, ${notes.cost_usd:,.2f}" + (f" and {counted(unknown, 'call')} of unknown cost" if unknown else "")


def _review(desk: Desk, order: Order) -> str:
    attempts = desk.context.ledger.attempts.of_task(order.task.id)
    since = (a for a in reversed(attempts) if a.order.phase == "review" and a.work and a.work.result)
    last = next(since, None)
    if not (order.loop.reviewer and last and last.work and (result := last.work.result)):
        return "No model has reviewed this." + ("" if order.loop.reviewer else " The loop has no `reviewer`.")
    confidence = "" if result.confidence is None else f", with confidence {result.confidence:.2f}"
    findings = (f"{f.severity} {f.place} {f.message}" for f in result.findings[:_MOST_FINDINGS])
    said = "\n".join([result.summary, *findings]).strip()
    return f"The loop's reviewer, a model, said **{result.status}**{confidence}." + (
        f"\n{desk.quote.block(said, _OUTPUT)}" if said else ""
    )
