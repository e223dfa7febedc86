"""A night's commits, each with its diff beside what proves it."""

from typing import Any

from treadle.errors import TreadleError
from treadle.project.context import Context
from treadle.reports.landed import Landed
from treadle.reports.summary import summary_of
from treadle.reports.task import diff_of
from treadle.web import inbox
from treadle.web.diffs import files_in
from treadle.web.render import Page, Place, number_in
from treadle.web.visit import Visit

_PAGE = 20
_MOST_SHOWN = 60_000


def page(visit: Visit) -> Page:
    context, number = visit.loop(), number_in(visit.query, "page") or 1
    at, tip = visit.place(context), context.repo.resolve(context.loop.ref)
    summary = summary_of(context, 0)
    commits = [*summary.landed, *summary.merged]
    shown = [_commit(context, at, one) for one in commits[(number - 1) * _PAGE : number * _PAGE]]
    more = len(commits) > number * _PAGE
    return Page("review", {"at": at, "summary": summary, "tip": tip, "commits": shown, "number": number, "more": more})


def _commit(context: Context, at: Place, landed: Landed) -> dict[str, Any]:
    record = context.ledger.tasks[landed.id]
    try:
        diff, absent = diff_of(context, record, None), ""
    except TreadleError as error:
        diff, absent = "", str(error)
    files = files_in(diff[:_MOST_SHOWN])
    return {
        "landed": landed,
        "card": inbox.card(context, at, record),
        "files": [file for file in files if not context.source.owns(file.path)],
        "ticks": [file for file in files if context.source.owns(file.path)],
        "cut": max(0, len(diff) - _MOST_SHOWN),
        "absent": absent,
    }
