"""The text of a pull request: what it is for, what proves it, what is doubtful, and what was checked and paid."""

import re
from collections.abc import Iterator, Sequence

from treadle.forges.base import Pull
from treadle.forges.posting import LONGEST, marked, notes_in, without_notes
from treadle.i18n import speaking, tr
from treadle.i18n.retelling import retold
from treadle.model.attempt import Finding, Order, Result, Verdict, Work, by_severity
from treadle.model.loop import as_written
from treadle.model.task import proof_in_words
from treadle.pulls.comment import HOW_TO_DECIDE
from treadle.pulls.context import PullContext
from treadle.pulls.memory import PullMarker, Rework, Stop
from treadle.reports.landed import PROOFS, last_review, witness_name
from treadle.reports.wording import flag_words, measurement_words, reason_words, tests_words, word
from treadle.text import counted, dollars

# Above this line each rework adds its account, and people may edit. No quoted line can be it.
_LINE = "<!-- Treadle rewrites what is below this line. -->"
_SUMMARY_OF_0_1 = re.compile(
    r"\ACloses #\d+$|^### The agent's summary\n(`{3,})text\n.*?\n\1$", re.MULTILINE | re.DOTALL
)
_OUTPUT = 3000
_MOST_LISTED = 10


def describe(
    pulls: PullContext,
    order: Order,
    work: Work,
    verdict: Verdict,
    notes: PullMarker,
    pull: Pull | None,
    rework: Rework | None,
    *,
    approved: bool,
    held: Stop | None,
) -> str:
    quote, result, was = pulls.quote, work.result or Result("pass"), pull and notes_in(pull.body, PullMarker)
    tells_of_proof = verdict.proof == "proved" or verdict.untestable or not (rework or held)
    with speaking(order.loop.language):
        account = [
            "### " + tr("Reworked because {why}", why=quote.span(rework.summary)) if rework else "",
            *(_held(pulls, held) if held else ()),
            tr("The agent's summary:") + f"\n{quote.prose(result.summary)}" if result.summary.strip() else "",
            *(_proof(pulls, verdict) if tells_of_proof else ()),
            _flags(pulls, verdict),
            _caveats(pulls, result),
            _verification(pulls, verdict),
            _review(pulls, order) if order.loop.reviewer or not (rework or order.verification) else "",
            tr("A person approved this work before it was pushed.") if approved else "",
        ]
        earlier = _kept(pull.body) if pull else _purpose(pulls, order)
        told_already = was and was.checked == notes.checked  # by a run that died just afterwards
        parts = [earlier[: LONGEST // 2], *(() if told_already or len(earlier) > LONGEST // 2 else account), _LINE]
        return marked(notes, [*parts, *_checks(pulls, verdict, notes)])


def _held(pulls: PullContext, stop: Stop) -> Iterator[str]:
    yield tr("**This work was held for your decision**: {why}.", why=f"{reason_words(stop.reason)} (`{stop.reason}`)")
    yield pulls.quote.block(retold(stop.detail), _OUTPUT)
    yield tr(HOW_TO_DECIDE)


def _checks(pulls: PullContext, verdict: Verdict, notes: PullMarker) -> Iterator[str]:
    cost = tr("**Cost:** {cost}. To have it changed, submit a review that says what you want.", cost=_cost(notes))
    yield f"### {tr('Checks')}\n{cost}"
    yield tr("The checks ran on a clean checkout of {commit}.", commit=notes.checked)
    for run in verdict.on_tree:
        command, seconds = pulls.quote.span(as_written(run.command), 500), f"{run.seconds:.1f}"
        line = tr("{command} exited {code} after {seconds} s.", command=command, code=run.exit_code, seconds=seconds)
        output = f"<details><summary>{tr('Output')}</summary>\n\n{pulls.quote.block(run.output, _OUTPUT)}\n</details>"
        yield f"{line}\n{output}" if run.output.strip() else f"{line} {tr('It printed nothing.')}"


def _purpose(pulls: PullContext, order: Order) -> str:
    quote, task = pulls.quote, order.task
    if issue := pulls.issue_of(task):
        return f"Closes #{issue}"  # the forge knows only English
    asked = quote.prose(f"{task.title}\n\n{task.body}", 1500)
    lead = tr("Task {task} of the loop {loop} asks:", task=quote.span(task.id), loop=quote.span(order.loop.name))
    return f"{lead}\n{asked}"


def _kept(body: str) -> str:
    kept, line, _ = f"\n{without_notes(body)}".partition(f"\n{_LINE}")
    if not line and "\n**Cost:** " in kept:
        return "\n\n".join(found[0] for found in _SUMMARY_OF_0_1.finditer(kept.lstrip()))
    return kept.strip()


def _proof(pulls: PullContext, verdict: Verdict) -> Iterator[str]:
    quote, meaning = pulls.quote, tr(PROOFS[verdict.proof or "judged"])
    shown = _listed([quote.span(witness_name(name), 300) for name in verdict.witnesses])
    yield tr("**Proof: {proof}**: {meaning}.", proof=proof_in_words(verdict.proof), meaning=meaning) + shown
    yield from (quote.span(measurement_words(one), 500) for one in verdict.measurements)
    if verdict.untestable:
        yield tr("**Why no test shows it**, says the agent: {why}", why=quote.span(verdict.untestable, 500))


def _flags(pulls: PullContext, verdict: Verdict) -> str:
    flags = [f"{flag_words(flag.kind)}: {pulls.quote.span(retold(flag.detail), 600)}" for flag in verdict.flags]
    return tr("**Worth a look before merging**") + _listed(flags) if flags else ""


def _verification(pulls: PullContext, verdict: Verdict) -> str:
    span, parts = pulls.quote.span, []
    if verdict.verified:
        parts.append(tr("**Verified**: a second agent ran this work, and passed it."))
    if asked := [f"{span(one.text, 400)}: {span(tests_words(one), 600)}" for one in verdict.requirements]:
        parts.append(tr("**What was asked, and the tests that show it**") + _listed(asked))
    if caught := [f"{span(one.message, 400)} ({span(one.test)})" for one in verdict.objections]:
        parts.append(tr("**What the verifier caught**, now mended") + _listed(caught))
    return "\n\n".join(parts)


def _caveats(pulls: PullContext, result: Result) -> str:
    caveats = _findings(pulls, result.findings)
    if result.question.strip():
        caveats.append(tr("It asks: {question}", question=pulls.quote.span(result.question, 500)))
    if result.confidence is not None:
        caveats.append(tr("Its confidence is {number}.", number=f"{result.confidence:.2f}"))
    return tr("**The agent's caveats**") + _listed(caveats) if caveats else ""


def _review(pulls: PullContext, order: Order) -> str:
    if not order.loop.reviewer:
        return tr("No model has reviewed this. The loop has no `reviewer`.")
    if not (result := last_review(pulls.context.ledger, order.task.id)):
        return tr("No model has reviewed this.")
    sure = "" if result.confidence is None else tr(", with confidence {number}", number=f"{result.confidence:.2f}")
    findings = _findings(pulls, result.findings)
    return (
        tr("**Review:** the loop's reviewer, a model, said **{status}**{sure}.", status=result.status, sure=sure)
        + (f"\n{pulls.quote.prose(result.summary, 1500)}" if result.summary.strip() else "")
        + (f"\n\n{tr('Its findings that are still open:')}{_listed(findings)}" if findings else "")
    )


def _findings(pulls: PullContext, findings: Sequence[Finding]) -> list[str]:
    span = pulls.quote.span
    lines = []
    for finding in by_severity(findings):
        place = f", {span(finding.place)}" if finding.place else ""
        lines.append(f"{word(finding.severity)}{place}: {span(finding.message, 400)}")
    return lines


def _listed(items: Sequence[str]) -> str:
    more = [tr("and {n} more", n=f"{len(items) - _MOST_LISTED:,}")] if len(items) > _MOST_LISTED else []
    return "".join(f"\n- {item}" for item in (*items[:_MOST_LISTED], *more))


def _cost(notes: PullMarker) -> str:
    calls, unknown, cost = counted(notes.calls, "agent call"), notes.calls - notes.priced, dollars(notes.cost_usd)
    if not notes.priced:
        return tr("{calls}, of unknown cost", calls=calls)
    partly = tr("{cost} and {calls} of unknown cost", cost=cost, calls=counted(unknown, "call"))
    return calls + tr(", ") + (partly if unknown else cost)
