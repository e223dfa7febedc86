"""Everything that is known of one task."""

from collections.abc import Sequence
from typing import Any

import msgspec

from treadle.errors import TreadleError
from treadle.ledger.attempts import AttemptRecord
from treadle.model.attempt import CheckRun, Verdict
from treadle.model.task import TaskRecord
from treadle.model.terms import TaskInLoop
from treadle.project.context import Context
from treadle.reports.landed import held_of, landed_of
from treadle.reports.status import row_of
from treadle.stack.earlier_work import commits_on_branch
from treadle.workspace.pool import attempt_folder
from treadle.workspace.prepare import PROMPT_FILE


def details(context: Context, record: TaskRecord) -> dict[str, Any]:
    ledger, task, terms = context.ledger, record.task, TaskInLoop(record.task, context.loop)
    work = landed_of(ledger, record) if record.commit else held_of(context, record)
    last = ledger.attempts.get(record.history.work)
    return {
        "loop": context.loop.name,
        **msgspec.structs.asdict(row_of(record)),
        "detail": record.detail,
        "flags": work.flags if work else [],
        "verified": bool(work and work.verified),
        "requirements": work.requirements if work else [],
        "proof_rule": last.verdict.proof_rule if work and last and last.verdict else None,
        "body": task.body,
        "check": terms.checks,
        "hidden_check": terms.hidden_checks,
        "scope": terms.scope,
        "forbid": task.forbid,
        "conditions": task.conditions,
        "after": task.after,
        "when": task.when,
        "history": [_attempt(context, attempt) for attempt in ledger.attempts.of_task(task.id)],
        "decisions": ledger.journal.decisions(task.id),
    }


def diff_of(context: Context, record: TaskRecord, number: int | None) -> str:
    """What landed, with each commit of the task that is not merged yet; else what an attempt changed."""
    if record.commit and number is None:
        return diff_of_commits(context, commits_on_branch(context, [record.task.id]) or [record.commit])
    attempt = _chosen(context, record, number, edited=True)
    if not (attempt.work and attempt.work.snapshot):
        return ""
    return _diff(context, attempt.order.base, attempt.work.snapshot.commit)


def diff_of_commits(context: Context, commits: Sequence[str]) -> str:
    return "".join(_diff(context, f"{commit}^", commit) for commit in commits)


def _diff(context: Context, old: str, new: str) -> str:
    if not context.repo.resolve(new):
        raise TreadleError("that work has been pruned")
    return context.repo.objects.diff(old, new).decode(errors="replace")


def prompt_of(context: Context, record: TaskRecord, number: int | None) -> str:
    file = attempt_folder(context.project.state, _chosen(context, record, number).order.id) / PROMPT_FILE
    if not file.exists():
        raise TreadleError(f"that prompt of `{record.task.id}` has been pruned")
    return file.read_text(encoding="utf-8")


def plan_of(context: Context, record: TaskRecord, number: int | None) -> str:
    attempts = [_chosen(context, record, number)] if number else context.ledger.attempts.of_task(record.task.id)
    plans = [a.work.result.plan for a in attempts if a.order.role == "planner" and a.work and a.work.result]
    if not any(plans):
        raise TreadleError(f"`{record.task.id}` has no design", "a loop with a `planner` writes one for each task")
    return [plan for plan in plans if plan][-1] + "\n"


def log_of(context: Context, record: TaskRecord, number: int | None, name: str) -> str:
    """All that one check of an attempt printed."""
    folder = attempt_folder(context.project.state, _chosen(context, record, number).order.id)
    if not (file := next((file for file in folder.glob("*.log") if file.name == name), None)):
        raise TreadleError(f"that log of `{record.task.id}` has been pruned, or is on the worker that made it")
    return file.read_bytes().decode(errors="replace")


def _counted(run: CheckRun, verdict: Verdict) -> str | None:
    """How the gates took a run on the work itself. Its exit code may say otherwise, either way."""
    if run not in verdict.on_tree:
        return None
    blamed = f"`{run.command}` " in verdict.detail or not run.passed
    if verdict.reason == "check_failed" and blamed:
        return "fail"
    return "pass" if run.passed or verdict.kind == "pass" else None


def _chosen(context: Context, record: TaskRecord, number: int | None, *, edited: bool = False) -> AttemptRecord:
    attempts = context.ledger.attempts.of_task(record.task.id)
    if not attempts:
        raise TreadleError(
            f"`{record.task.id}` has had no attempt yet", "`treadle run --dry-run` shows the next prompt"
        )
    if number is None:
        return next((a for a in reversed(attempts) if not edited or (a.order.edits and a.work)), attempts[-1])
    if not 1 <= number <= len(attempts):
        raise TreadleError(f"`{record.task.id}` has no attempt {number}", f"give a number from 1 to {len(attempts)}")
    return attempts[number - 1]


def _attempt(context: Context, attempt: AttemptRecord) -> dict[str, Any]:
    order, work = attempt.order, attempt.work
    folder = attempt_folder(context.project.state, order.id)
    changed = work and work.snapshot and work.snapshot.changed
    return {
        "id": order.id,
        "role": order.role,
        "agent": order.agent.label if order.agent else None,
        "started": attempt.started,
        "ended": attempt.ended,
        "step": attempt.step,
        "reason": attempt.reason,
        "detail": attempt.detail,
        "cost_usd": attempt.cost_usd,
        "tokens": attempt.tokens,
        "cost_is_estimate": attempt.estimated,
        "result": work.result if work else None,
        "objections": [
            {"test": one.test, "message": one.message, "stands": one.stands, "dismissal": one.dismissal}
            for one in (attempt.verdict.objections if attempt.verdict and order.role == "verifier" else ())
        ],
        "denials": work.call.denials if work else (),
        "checks": [
            {name: getattr(run, name) for name in ("command", "exit_code", "output", "seconds", "stage", "log")}
            | {"counted_as": _counted(run, verdict)}
            for verdict in filter(None, [attempt.verdict])
            for run in verdict.checks
        ],
        "ref": order.kept_ref if changed and folder.exists() else None,
        "folder": str(folder) if folder.exists() else None,
    }
