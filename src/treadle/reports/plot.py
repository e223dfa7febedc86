"""The tries at a loop's metric as a picture. The dashboard and the HTML report draw it with one template."""

from pathlib import Path

from msgspec import Struct

from treadle.backlog.tries import tries_at
from treadle.i18n import tr
from treadle.model.metric import Try, number_text
from treadle.model.reasons import MEANINGS
from treadle.project.context import Context

MOST_TRIES = 200
_LEFT, _RIGHT, _TOP, _BOTTOM, _UNMEASURED = 100, 780, 15, 205, 232  # in the template's view box
_TICKS = 4


class Point(Struct, frozen=True):
    attempt: Try
    x: float
    y: float  # on a row of their own for tries that have no number
    spread: float
    outcome: str
    figures: str


class Plot(Struct, frozen=True):
    command: str
    caption: str
    points: list[Point]
    best: str  # an SVG path: the number at the start, and a step for each try that landed
    ticks: list[tuple[float, str]]
    target: float | None


def template() -> str:
    return Path(__file__).with_suffix(".html").read_text(encoding="utf-8")


def plot_of(context: Context) -> Plot | None:
    metric = context.loop.metric
    tries = tries_at(context, metric, MOST_TRIES)
    if not (metric and tries):
        return None
    measured = [one.measurement for one in tries if one.measurement]
    start = [one.before.median for one in measured[:1]]
    ends = [one.after.median + side * one.after.spread for one in measured for side in (-1, 1)]
    numbers = [*start, *ends, *([] if metric.target is None else [metric.target])]
    low, high = min(numbers, default=0), max(numbers, default=0)
    low, high = (low, high) if low < high else (low - (abs(low) or 1), high + (abs(high) or 1))
    scale = (_BOTTOM - _TOP) / (high - low)

    def height(number: float) -> float:
        return round(_BOTTOM - (number - low) * scale, 1)

    points, best = [], "".join(f"M{_LEFT} {height(number)}" for number in start)
    for at, one in enumerate(tries, 1):
        x, found = round(_LEFT + (_RIGHT - _LEFT) * at / (len(tries) + 0.5), 1), one.measurement
        y, spread = (height(found.after.median), round(found.after.spread * scale, 1)) if found else (_UNMEASURED, 0)
        points.append(Point(one, x, y, spread, _outcome_words(one.outcome), found.figures if found else ""))
        best += f"H{x}V{y}" if found and one.outcome == "landed" else ""
    ticks = [low + (high - low) * step / _TICKS for step in range(_TICKS + 1)] if numbers else []
    return Plot(
        metric.command,
        tr("Lower is better.") if metric.better == "lower" else tr("Higher is better."),
        points,
        best and f"{best}H{_RIGHT}",
        [(height(number), number_text(number)) for number in ticks],
        None if metric.target is None else height(metric.target),
    )


def _outcome_words(outcome: str) -> str:
    words = {str(reason): tr(meaning.words) for reason, meaning in MEANINGS.items()}
    return (words | {"landed": tr("landed"), "waiting": tr("waiting for you")}).get(outcome) or tr("not landed")
