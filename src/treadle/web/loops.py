"""One loop: its health, its figures, its tasks and its runs."""

from contextlib import suppress
from typing import Any

from treadle.backlog.sync import sync
from treadle.engine.opening import require_agents
from treadle.errors import TreadleError
from treadle.model.task import STATES
from treadle.reports.figures import figures_of
from treadle.reports.plot import plot_of
from treadle.reports.status import row_of
from treadle.reports.summary import summary_of
from treadle.schedule import health
from treadle.schedule.plan import ScheduledLoop, plan
from treadle.web.render import Page, number_in
from treadle.web.visit import Visit

_PAGE = 100
_RUNS = 10


def standing(visit: Visit, each: ScheduledLoop) -> dict[str, Any]:
    context, loop = each.context, each.context.loop
    obstacle = "" if each.error else _obstacle_to(each)
    summary, found = summary_of(context, 0), health.overview(each)
    counts = summary.status.counts
    total, shares, left = sum(counts.values()), [], 0.0
    for state in sorted(STATES, key=lambda state: (state != "done", state == "pending")):
        if count := counts[state]:
            shares.append({"state": state, "count": count, "x": round(left, 2), "width": 100 * count / total})
            left += 100 * count / total
    problems = [*(problem.message for problem in found.problems), obstacle, summary.error]
    return {
        "at": visit.place(context),
        "summary": summary,
        "health": found,
        "problems": list(dict.fromkeys(filter(None, problems))),
        "tally": counts | {"needs_human": summary.waiting_count, "failed": 0},  # as the inbox counts them
        "shares": shares,
        "total": total,
        "sweeps": bool(total) and (not loop.edit or loop.source_traits.is_file_by_file),
    }


def page(visit: Visit) -> Page:
    context, number = visit.loop(), number_in(visit.query, "page") or 1
    state = next((state for state in STATES if state == visit.query.get("state")), None)
    about = standing(visit, plan(context.project)[context.loop.name])
    visit.troubles = [trouble for trouble in visit.troubles if trouble[1] not in about["problems"]]
    ids = context.ledger.tasks.page(state, (number - 1) * _PAGE, _PAGE + 1)
    values = {
        "about": about,
        "figures": figures_of(context),
        "plot": plot_of(context),
        "tasks": [row_of(context.ledger.tasks[task]) for task in ids[:_PAGE]],
        "state": state,
        "number": number,
        "more": len(ids) > _PAGE,
        "runs": context.ledger.runs.recent(_RUNS),
    }
    return Page("loop", values)


def _obstacle_to(each: ScheduledLoop) -> str:
    """Why `run` would refuse it. This also reads its source, so that the page follows the file."""
    try:
        sync(each.context, to_run=True)
        if each.context.loop.agent:
            require_agents(each.context, here=False)
    except TreadleError as error:
        with suppress(TreadleError):  # tasks that cannot run can still be listed
            sync(each.context)
        return str(error)
    return ""
