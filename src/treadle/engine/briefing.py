"""Gathering from the ledger what each role is told."""

from collections.abc import Iterator, Sequence

from treadle.backlog import answers
from treadle.config import policy
from treadle.engine.carry_over import Beginning
from treadle.ledger.attempts import AttemptRecord
from treadle.ledger.facts import Fact
from treadle.model.attempt import ROLES, Briefing, Finding, Note, Verdict
from treadle.model.task import Phase, TaskRecord
from treadle.project.context import Context
from treadle.text import excerpt, json_line, one_line

_SETTLED_SHOWN = _PROPOSED_SHOWN = 20
_SUMMARY, _ABOUT = 2000, 3000


def overruled(context: Context) -> dict[str, str]:
    return (context.loop.reviewer and context.ledger.facts.get(Fact.OVERRULED, dict[str, str])) or {}


def briefing_for(context: Context, record: TaskRecord, phase: Phase, base: str, beginning: Beginning) -> Briefing:
    start = beginning.commit
    history, wholes = record.history, context.ledger.tasks.wholes_of(record.task)
    decisions = [one for each in (*wholes, record) for one in context.ledger.journal.decisions(each.task.id)]
    root = (wholes or [record])[0]
    parts = context.ledger.tasks.parts_of(root.task.id) if wholes or history.splits else []
    notes = [Note(excerpt(decision.about, _ABOUT), decision.note) for decision in decisions if decision.note]
    planned = context.ledger.attempts.result_of(root.history.design)
    review = context.ledger.attempts.get(
        history.plan_review if phase in ("plan", "plan_review") else history.work_review
    )
    feedback, lesson = history.slips[-1] if history.slips else "", ""
    worked = context.ledger.attempts.get(history.work) if phase in ("verify", "review") else None
    verdict = (worked and worked.verdict) or Verdict("pass")
    judges_tests = ROLES[phase] == (context.loop.test_changes or "verifier")
    settled: list[Note] = []
    if phase == "work":
        feedback, lesson = history.feedback, history.lesson
    elif phase != "plan":
        settled = [Note(words, "this needs no change") for words in overruled(context).values()][-_SETTLED_SHOWN:]
        settled += (Note(excerpt(d.about, _ABOUT), d.note) for d in decisions if d.note and d.kind == "dismiss")
        notes = _without_own_account(context, [*wholes, record], [note for note in notes if note not in settled])
    failed = _last_failure(context, record) if phase == "work" and feedback else None
    return Briefing(
        surroundings=context.ledger.listing.surroundings(record.task.id) if record.task.file else None,
        feedback=feedback,
        failure_log=_failure_log(context, failed),
        failed_tests=failed.verdict.failed_tests if failed and failed.verdict else (),
        failures=history.failures,
        lesson=lesson,
        person_notes=tuple(notes),
        settled=tuple(settled),
        conflicts=beginning.conflicts,
        conflicting_diff=beginning.conflicting_diff,
        policy=policy.read(context.repo.root),
        design=planned.plan if planned else "",
        findings=_open_findings(context, review),
        reviewed="the previous design"
        if review and review.order.phase == "plan_review"
        else "the previous attempt's work",
        diff=context.repo.objects.diff(base, start).decode(errors="replace") if worked and start != base else "",
        evidence=verdict.on_tree,
        flags=verdict.flags,
        expectations=verdict.expectations if judges_tests else "",
        untestable=verdict.untestable,
        answer=context.ledger.attempts.result_of(history.work)
        if not context.loop.edit and (worked or (review and phase == "work"))
        else None,
        earlier=tuple(_earlier_results(context, record)) if phase in ("plan", "work") else (),
        whole="\n\n".join(f"{whole.task.title}\n{whole.task.body}".strip() for whole in wholes),
        parts=tuple((part.task.title, part.state) for part in parts if part.task.id != record.task.id),
        agent_notes=tuple(note.text for note in context.ledger.notes.current()) if phase in ("plan", "work") else (),
        proposed=tuple(context.ledger.follow_ups.titles(_PROPOSED_SHOWN).values()),
        landed_diff=_diff_of(context, history.redo),
        earlier_findings=answers.known_to(context, record.task.id) if phase == "work" and not context.loop.edit else (),
    )


def _without_own_account(context: Context, records: Sequence[TaskRecord], notes: Sequence[Note]) -> list[Note]:
    """The notes without what an agent said of its own work, which stands below the first line of a stop."""
    attempts = (attempt for record in records for attempt in context.ledger.attempts.of_task(record.task.id))
    questions = {excerpt(attempt.detail, _ABOUT) for attempt in attempts if attempt.reason == "question"}
    return [note if note.about in questions else Note(note.about.partition("\n")[0], note.text) for note in notes]


def _diff_of(context: Context, commit: str | None) -> str:
    parent = context.repo.resolve(f"{commit}^") if commit else None
    return context.repo.objects.diff(parent, commit).decode(errors="replace") if commit and parent else ""


def _last_failure(context: Context, record: TaskRecord) -> AttemptRecord | None:
    last = next(reversed(context.ledger.attempts.of_task(record.task.id)), None)
    return last if last and last.verdict and last.verdict.reason in ("check_failed", "no_change") else None


def _failure_log(context: Context, last: AttemptRecord | None) -> str:
    if not (last and last.verdict):
        return ""
    failed = [run for run in last.verdict.checks if not run.passed and run.stage != "base"]
    failed = [run for run in failed if run.stage != "alone"] or failed  # a whole suite says more
    log = context.pool.attempt_folder(last.order.id) / failed[-1].log if failed else None
    return log.read_bytes().decode(errors="replace") if log and log.is_file() else ""


def _open_findings(context: Context, review: AttemptRecord | None) -> tuple[Finding, ...]:
    if not (review and review.work and review.work.result):
        return ()
    settled = overruled(context)
    return tuple(finding for finding in review.work.result.findings if finding.point not in settled)


def _earlier_results(context: Context, record: TaskRecord) -> Iterator[str]:
    ledger = context.ledger
    for before in filter(None, map(ledger.tasks.get, record.task.after)):
        if before.state == "done" and (result := ledger.attempts.result_of(before.history.work)):
            answer = ledger.answers.get(before.task.id)  # with `until_dry` it has the data of every round
            found = [f"{f.severity} {f.place} {one_line(f.message, 500)}" for f in result.findings]
            given = {"summary": excerpt(result.summary, _SUMMARY), "data": (answer or result).data, "findings": found}
            if given := {key: value for key, value in given.items() if value not in (None, "", [], {})}:
                yield json_line({"task": before.task.id, **given})
