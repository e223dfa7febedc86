"""One loop: its health, its figures, its tasks and its runs."""

from typing import Any

from treadle.errors import TreadleError
from treadle.ledger.figures import Past
from treadle.model.task import STATES
from treadle.reports.figures import figure_rows, figures_of
from treadle.reports.status import row_of, status_of
from treadle.schedule import health
from treadle.schedule.plan import Planned, plan
from treadle.steps.context import Project
from treadle.steps.sync import sync
from treadle.web.render import Missing, Page, Query, number_in

_PAGE = 100
_RUNS = 10


def summary(each: Planned) -> dict[str, Any]:
    status = status_of(each.context)
    total, shares, left = sum(status.counts.values()), [], 0.0
    for state in sorted(STATES, key=lambda state: (state != "done", state == "pending")):
        if count := status.counts[state]:
            shares.append({"state": state, "count": count, "x": round(left, 2), "width": 100 * count / total})
            left += 100 * count / total
    loop = each.context.loop
    return {
        "name": loop.name,
        "status": status,
        "health": health.overview(each),
        "shares": shares,
        "total": total,
        "sweeps": bool(total) and (not loop.edit or (isinstance(loop.tasks, dict) and "files" in loop.tasks)),
    }


def page(project: Project, query: Query) -> Page:
    name, number = query.get("loop", ""), number_in(query, "page") or 1
    if not (each := plan(project).get(name)):
        raise Missing(f"there is no loop `{name}`")
    context, state = each.context, next((state for state in STATES if state == query.get("state")), None)
    try:
        warnings = [] if each.error else sync(context)
    except TreadleError as error:  # what was last read is still worth seeing
        warnings = [str(error)]
    past = Past(project.database, name)
    ids = past.page_of_tasks(state, (number - 1) * _PAGE, _PAGE + 1)
    values = {
        "about": summary(each),
        "warnings": warnings,
        "figures": figure_rows(figures_of(context)),
        "tasks": [row_of(context.ledger.tasks[task]) for task in ids[:_PAGE]],
        "state": state,
        "number": number,
        "more": len(ids) > _PAGE,
        "runs": past.runs(_RUNS),
    }
    return Page("loop", name, values)
