"""What has been tried for a loop's metric. Prompts, the summary and the plots all show this."""

from treadle.ledger.attempts import AttemptRecord
from treadle.model.metric import Metric, Try
from treadle.model.task import TaskRecord
from treadle.project.context import Context
from treadle.text import gist, one_line


def tries_at(context: Context, metric: Metric | None, most: int) -> list[Try]:
    """Give the latest attempts at a metric that have ended, oldest first."""
    found = context.ledger.attempts.at_metric(metric.command, most) if metric else []
    records = ((context.ledger.tasks.get(attempt.order.task.id), number, attempt) for number, attempt in found)
    return [_try_of(record, number, attempt) for record, number, attempt in records if record]


def _try_of(record: TaskRecord, number: int, attempt: AttemptRecord) -> Try:
    work, verdict = attempt.work, attempt.verdict
    result, snapshot = work and work.result, work and work.snapshot
    outcome, detail = attempt.reason, attempt.detail
    if not outcome:  # it passed the gates, so its task says what became of it
        outcome, detail = record.reason, record.detail
    is_latest = record.history.work == attempt.order.id
    standing = {"done": "landed", "in_review": "waiting", "needs_human": "waiting", "running": "waiting"}
    return Try(
        record.task.id,
        number,
        (standing.get(record.state) if is_latest else None) or outcome or "not landed",
        one_line((result.summary or result.commit) if result else work.call.text[-400:] if work else "", 400),
        gist(detail),
        verdict.of_metric if verdict else None,
        attempt.order.base,
        snapshot.commit if snapshot and snapshot.changed else "",
    )
