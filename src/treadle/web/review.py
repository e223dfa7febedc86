"""A night's commits, each with its diff beside what proves it."""

from typing import Any

from treadle.errors import TreadleError
from treadle.project.context import Context
from treadle.reports.landed import Landed
from treadle.reports.summary import summary_of
from treadle.reports.task import diff_of_commits
from treadle.web import inbox
from treadle.web.diffs import files_in
from treadle.web.render import Page, Place, number_in
from treadle.web.visit import Visit

_PAGE = 20
_MOST_SHOWN = 60_000


def page(visit: Visit) -> Page:
    context, number = visit.loop(), number_in(visit.query, "page") or 1
    at = visit.place(context)
    summary = summary_of(context, 0)
    commits = [*summary.landed, *summary.merged]
    shown = [_commit(context, at, one) for one in commits[(number - 1) * _PAGE : number * _PAGE]]
    more = len(commits) > number * _PAGE
    return Page("review", {"at": at, "summary": summary, "commits": shown, "number": number, "more": more})


def _commit(context: Context, at: Place, landed: Landed) -> dict[str, Any]:
    record = context.ledger.tasks.get(landed.id) if landed.kind == "task" else None
    try:
        diff, absent = diff_of_commits(context, landed.commits), ""
    except TreadleError as error:
        diff, absent = "", str(error)
    files = files_in(diff[:_MOST_SHOWN])
    ticks = [file for file in files if landed.kind != "own" and context.source.owns(file.path)]
    return {
        "landed": landed,
        "card": record and inbox.card(context, at, record),
        "files": [file for file in files if file not in ticks],
        "ticks": ticks,
        "cut": max(0, len(diff) - _MOST_SHOWN),
        "absent": absent,
    }
