"""The first page. It reads counts and a few rows, never a task list, so its speed does not depend on one."""

from collections.abc import Collection
from datetime import date, datetime, time, timedelta
from typing import Any

from treadle.ledger.figures import Past
from treadle.model.loop import Loop
from treadle.schedule.plan import plan
from treadle.steps.context import Project
from treadle.web import inbox
from treadle.web.loops import summary
from treadle.web.render import Page, Query

_CARDS = 10
_DAYS = 14


def page(project: Project, query: Query) -> Page:
    planned = plan(project)
    values = {
        **inbox.waiting(project, _CARDS),
        "loops": [summary(each) for each in planned.values()],
        "feeds": _feeds([each.context.loop for each in planned.values()]),
        "spend": _spend(project, planned),
    }
    return Page("home", f"({values['total']:,}) Inbox" if values["total"] else "Inbox", values)


def _feeds(loops: list[Loop]) -> list[dict[str, str]]:
    ways: dict[tuple[str, str], list[str]] = {}
    for loop in loops:
        if isinstance(loop.tasks, dict) and isinstance(source := loop.tasks.get("findings"), str):
            ways.setdefault((source, loop.name), []).append("gives findings")
        for leader in loop.follows:
            ways.setdefault((leader, loop.name), []).insert(0, "starts")
    return [{"leader": leader, "follower": to, "how": ", ".join(how)} for (leader, to), how in ways.items()]


def _spend(project: Project, names: Collection[str]) -> dict[str, Any]:
    """Dollars by day and loop; calls, where no agent has said what it costs."""
    today = date.fromtimestamp(project.clock.now())
    days = [today - timedelta(back) for back in reversed(range(_DAYS))]
    since = datetime.combine(days[0], time()).timestamp()
    runs = [run for name in names for run in Past(project.database, name).runs_since(since)]
    priced = any(run.cost_usd for run in runs)
    loops = list(dict.fromkeys(run.loop for run in runs))
    amounts = {day: dict.fromkeys(loops, 0.0) for day in days}
    for run in runs:
        day = min(max(date.fromtimestamp(run.started), days[0]), today)
        amounts[day][run.loop] += (run.cost_usd or 0) if priced else run.calls
    highest = max(sum(parts.values()) for parts in amounts.values()) or 1
    return {
        "priced": priced,
        "loops": loops,
        "days": [_column(day, parts, highest) for day, parts in amounts.items()],
        "cost": sum(run.cost_usd or 0 for run in runs),
        "calls": sum(run.calls for run in runs),
        "unpriced": sum(run.calls - run.priced for run in runs),
        "estimated": any(run.estimated for run in runs),
    }


def _column(day: date, parts: dict[str, float], highest: float) -> dict[str, Any]:
    bars, top = [], 100.0
    for loop, amount in parts.items():
        top -= (height := 100 * amount / highest)
        bars.append({"loop": loop, "amount": amount, "y": round(top, 2), "height": round(height, 2)})
    return {"date": day.isoformat(), "day": day.day, "total": sum(parts.values()), "bars": bars}
