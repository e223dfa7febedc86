"""The first page: the night of every loop. It reads counts and a few rows, never a task list."""

from collections import defaultdict
from datetime import date, datetime, time, timedelta
from typing import Any

from msgspec.structs import replace

from treadle.ledger.runs import Run
from treadle.model.loop import Loop
from treadle.project.context import Project
from treadle.schedule.plan import plan
from treadle.web import inbox, loops
from treadle.web.render import Page, Place
from treadle.web.visit import Visit

_CARDS, _CARDS_OF_ALL = 10, 100
_DAYS = 14
_SERIES = 5


def page(visit: Visit) -> Page:
    most, today = _CARDS_OF_ALL if visit.is_of_all else _CARDS, date.today()
    days = [today - timedelta(back) for back in reversed(range(_DAYS))]

    def look(project: Project) -> list[dict[str, Any]]:
        found = []
        for each in plan(project).values():
            context, about = each.context, loops.standing(visit, each)
            runs = context.ledger.runs.since(datetime.combine(days[0], time()).timestamp())
            own = {"stack": inbox.stack(context, about["at"], most), "runs": runs}
            found.append(about | own | {"leaders": _leaders(about["at"], each.context.loop)})
        return found

    found = visit.everywhere(look)
    found.sort(key=lambda about: (bool(about["problems"]), about["summary"].urgency), reverse=True)
    spend = _spend([(about["at"].name, run) for about in found for run in about["runs"]], days)
    return Page("home", {**inbox.dealt([about["stack"] for about in found], most), "loops": found, "spend": spend})


def _leaders(at: Place, loop: Loop) -> list[dict[str, Any]]:
    source = loop.source_keys.get("findings")
    names = dict.fromkeys([*loop.follows, *([source] if isinstance(source, str) else [])])
    return [{"at": replace(at, loop=name), "starts": name in loop.follows, "finds": name == source} for name in names]


def _spend(runs: list[tuple[str, Run]], days: list[date]) -> dict[str, Any]:
    """Dollars by day and loop; calls, where no agent has said what it costs. The smaller loops share one colour."""
    priced, totals = any(run.cost_usd for _, run in runs), defaultdict[str, float](float)
    spent = [(name, run.started, (run.cost_usd or 0) if priced else run.calls) for name, run in runs]
    for name, _, amount in spent:
        totals[name] += amount
    names = sorted(totals, key=lambda name: -totals[name])
    names = names if len(names) <= _SERIES else [*names[: _SERIES - 1], ""]
    amounts = {day: dict.fromkeys(names, 0.0) for day in days}
    for name, started, amount in spent:
        amounts[min(max(date.fromtimestamp(started), days[0]), days[-1])][name if name in names else ""] += amount
    highest = max(sum(parts.values()) for parts in amounts.values()) or 1
    return {
        "priced": priced,
        "loops": names,
        "days": [_column(day, parts, highest) for day, parts in amounts.items()],
        "cost": sum(run.cost_usd or 0 for _, run in runs),
        "calls": sum(run.calls for _, run in runs),
        "unpriced": sum(run.calls - run.priced for _, run in runs),
        "estimated": any(run.estimated for _, run in runs),
    }


def _column(day: date, parts: dict[str, float], highest: float) -> dict[str, Any]:
    bars, top = [], 100.0
    for loop, amount in parts.items():
        top -= (height := 100 * amount / highest)
        bars.append({"loop": loop, "amount": amount, "y": round(top, 2), "height": round(height, 2)})
    return {"date": day.isoformat(), "day": day.day, "total": sum(parts.values()), "bars": bars}
