"""Gathering from the ledger what each role is told."""

import re

from treadle import policy
from treadle.ledger.attempts import AttemptRecord
from treadle.model.attempt import Briefing, Finding, Note, Result
from treadle.model.task import Phase, TaskRecord
from treadle.steps import rounds
from treadle.steps.context import Context
from treadle.text import excerpt

OVERRULED = "overruled"  # the fact that holds each overruled point's words, by its id
_SETTLED_SHOWN = 20
_SUMMARY = 2000
_OWN_ACCOUNT = re.compile(r"\nThe (agent|worker|planner) said: .*", re.DOTALL)


def overruled(context: Context) -> dict[str, str]:
    return (context.loop.reviewer and context.ledger.facts.get(OVERRULED, dict[str, str])) or {}


def briefing_for(
    context: Context, record: TaskRecord, phase: Phase, base: str, start: str, conflicting: str
) -> Briefing:
    history, decisions = record.history, context.ledger.journal.decisions(record.task.id)
    notes = [Note(excerpt(decision.about, 3000), decision.note) for decision in decisions if decision.note]
    planned = _result_of(context, history.design)
    review = _attempt(context, history.plan_review if phase in ("plan", "plan_review") else history.work_review)
    feedback, lesson = history.slips[-1] if history.slips else "", ""
    worked = _attempt(context, history.work) if phase == "review" else None
    if phase == "work":
        feedback, lesson = history.feedback, history.lesson
    elif phase != "plan":
        settled = [Note(words, "this needs no change") for words in overruled(context).values()][-_SETTLED_SHOWN:]
        notes = [*settled, *(Note(_OWN_ACCOUNT.sub("", note.about), note.text) for note in notes)]
    return Briefing(
        feedback=feedback,
        lesson=lesson,
        notes=tuple(notes),
        conflicting_diff=conflicting,
        policy=policy.read(context.repo.root),
        design=planned.plan if planned else "",
        findings=_open_findings(context, review),
        reviewed="the previous design"
        if review and review.order.phase == "plan_review"
        else "the previous attempt's work",
        diff=context.repo.objects.diff(base, start).decode(errors="replace") if worked and start != base else "",
        evidence=worked.verdict.on_tree if worked and worked.verdict else (),
        answer=_result_of(context, history.work)
        if not context.loop.edit and (worked or (review and phase == "work"))
        else None,
        earlier=_summaries(context, record) if phase in ("plan", "work") else (),
        known=rounds.known_to(context, record.task.id) if phase == "work" and not context.loop.edit else (),
    )


def _open_findings(context: Context, review: AttemptRecord | None) -> tuple[Finding, ...]:
    if not (review and review.work and review.work.result):
        return ()
    settled = overruled(context)
    return tuple(finding for finding in review.work.result.findings if finding.point not in settled)


def _summaries(context: Context, record: TaskRecord) -> tuple[Note, ...]:
    earlier = filter(None, map(context.ledger.tasks.get, record.task.after))
    results = (
        (before.task.id, _result_of(context, before.history.work)) for before in earlier if before.state == "done"
    )
    return tuple(Note(task, excerpt(result.summary, _SUMMARY)) for task, result in results if result and result.summary)


def _attempt(context: Context, attempt: str | None) -> AttemptRecord | None:
    return context.ledger.attempts[attempt] if attempt else None


def _result_of(context: Context, attempt: str | None) -> Result | None:
    found = _attempt(context, attempt)
    return found.work.result if found and found.work else None
