"""A night's commits, each with its diff beside what proves it."""

import json
import shlex
from typing import Any

from treadle.errors import TreadleError
from treadle.inbox.merge import foreseen
from treadle.project.context import Context
from treadle.reports.landed import Landed, untested_in
from treadle.reports.summary import Summary, summary_of
from treadle.reports.task import diff_of_commits
from treadle.reports.unmerged import version_of
from treadle.web import inbox
from treadle.web.diffs import files_in
from treadle.web.render import Page, Place, names_in, number_in
from treadle.web.visit import Visit

_PAGE = 20
_MOST_SHOWN = 60_000


def page(visit: Visit) -> Page:
    context, number = visit.loop(), number_in(visit.query, "page") or 1
    at = visit.place(context)
    summary = summary_of(context, 0)
    commits = [*summary.landed, *summary.merged]
    shown = [_commit(context, at, one) for one in commits[(number - 1) * _PAGE : number * _PAGE]]
    values = {"at": at, "summary": summary, "commits": shown, "number": number, "more": len(commits) > number * _PAGE}
    return Page("review", values | {"plan": _plan(context, summary, names_in(visit.query, "left"))})


def _plan(context: Context, summary: Summary, unticked: list[str]) -> dict[str, Any]:
    """What Merge will take and leave, with these tasks not ticked."""
    left = [one.id for one in summary.landed if one.id in unticked]
    planned = foreseen(context, left) if left else None
    holds = planned.withheld if planned else {}
    return {
        "left": left,
        "left_as_text": json.dumps(left) if left else "",
        "takes": [one for one in summary.landed if one.id not in holds],
        "leaves": [{"work": one, "hold": holds[one.id]} for one in summary.landed if one.id in holds],
        "seen": version_of(patch.commit for patch in planned.patches) if planned else summary.version,
        "command": shlex.join(["treadle", "merge", context.loop.name, "--except", *left]) if left else "",
    }


def _commit(context: Context, at: Place, landed: Landed) -> dict[str, Any]:
    record = context.ledger.tasks.get(landed.id) if landed.kind == "task" else None
    try:
        diff, absent = diff_of_commits(context, landed.commits), ""
    except TreadleError as error:
        diff, absent = "", str(error)
    files = files_in(diff[:_MOST_SHOWN], untested_in(context, record) if record else ())
    ticks = [file for file in files if landed.kind != "own" and context.source.owns(file.path)]
    return {
        "landed": landed,
        "asked": record.task.body if record else "",
        "card": record and inbox.card(context, at, record),
        "files": [file for file in files if file not in ticks],
        "ticks": ticks,
        "cut": max(0, len(diff) - _MOST_SHOWN),
        "absent": absent,
    }
