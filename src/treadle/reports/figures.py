"""How well a loop works, counted from what really ran. A task that was reopened counts each time that it finishes."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import get_args

from msgspec import Struct
from msgspec.structs import replace

from treadle.config.values import duration_text
from treadle.ledger.figures import Past
from treadle.ledger.journal import Event
from treadle.ledger.runs import Run
from treadle.model.task import Proof, Reason
from treadle.steps.context import Context
from treadle.text import counted

_FINISHED = ("landed", "done")
_STOPPED = ("needs you", "failed", "discarded")
_MISSED = ("retry", "failed")
_PUSHED = ("proposed", "mended")


class Stretch(Struct, frozen=True):
    """Time that the loop spent running, without the pauses between runs."""

    seconds: float = 0.0
    tasks: int = 0
    unbroken: bool = False  # nobody has been needed since it began


class Figures(Struct, frozen=True):
    loop: str
    runs: int
    under_way: bool
    landed: int
    proofs: dict[str, int]
    finished: int  # landed, or done with nothing to land
    undone: int
    first_try: int  # finished with no failed attempt
    first_try_rate: float | None
    calls: int
    unpriced_calls: int
    cost_usd: float | None
    cost_is_estimate: bool
    cost_per_landed_usd: float | None  # all spending, that on failures too
    failed_attempts: dict[str, int]
    stops: dict[str, int]
    person_needed: int
    decisions: int
    longest_stretch: Stretch


def figures_of(context: Context) -> Figures:
    name, project = context.loop.name, context.project
    past, totals = Past(project.database, name), context.ledger.runs.totals()
    runs, events = past.runs()[::-1], _events(past)
    kinds = Counter(event.kind for event in events)
    landed, finished, first_try = kinds["landed"], kinds["landed"] + kinds["done"], _first_tries(events)
    landings = [event.text for event in events if event.kind == "landed"]
    proofs = {proof: sum(f"({proof})" in text for text in landings) for proof in get_args(Proof)}
    return Figures(
        loop=name,
        runs=len(runs),
        under_way=bool(runs and runs[-1].ended is None and (runs[-1].driver == "next" or project.is_running(name))),
        landed=landed,
        proofs={proof: count for proof, count in proofs.items() if count},
        finished=finished,
        undone=kinds["undone"],
        first_try=first_try,
        first_try_rate=first_try / finished if finished else None,
        calls=totals.calls,
        unpriced_calls=totals.calls - totals.priced,
        cost_usd=totals.cost_usd,
        cost_is_estimate=totals.estimated > 0,
        cost_per_landed_usd=totals.cost_usd / landed if landed and totals.cost_usd is not None else None,
        failed_attempts=_reasons(events, _MISSED),
        stops=_reasons(events, _STOPPED),
        person_needed=sum(kinds[kind] for kind in _STOPPED),
        decisions=past.decision_count(),
        longest_stretch=_longest_stretch(runs, events),
    )


def figure_rows(figures: Figures) -> list[tuple[str, str]]:
    """Each figure's label and text."""
    if not figures.runs:
        return [("Runs", "none: this loop has never run")]
    stretch, rate = figures.longest_stretch, figures.first_try_rate
    proofs = f" ({_tally(figures.proofs)})" if figures.proofs else ""
    unlanded = figures.finished - figures.landed
    rows = {
        "Runs": f"{figures.runs:,}" + ("; one is under way, so these figures will change" if figures.under_way else ""),
        "Tasks landed": f"{figures.landed:,}{proofs}" + (f"; {figures.undone:,} undone" if figures.undone else ""),
        "Finished with nothing to land": f"{unlanded:,}" if unlanded else "",
        "First try": "" if rate is None else f"{rate:.0%} ({figures.first_try:,} of {figures.finished:,})",
        "Cost": f"{_dollars(figures, figures.cost_usd)} for {counted(figures.calls, 'call')}" if figures.calls else "",
        "Cost per landed task": _dollars(figures, figures.cost_per_landed_usd) if figures.landed else "",
        "Why attempts failed": _tally(figures.failed_attempts),
        "Why tasks stopped": _tally(figures.stops),
        "A person was needed": f"{counted(figures.person_needed, 'time')}; {counted(figures.decisions, 'decision')}",
        "Longest stretch without one": f"{duration_text(stretch.seconds)} of running, {counted(stretch.tasks, 'task')}"
        + (", and still unbroken" if stretch.unbroken else ""),
    }
    return [(label, text) for label, text in rows.items() if text]


def _events(past: Past) -> list[Event]:
    """A pull request that is merged is a landing, with the proof that it was last pushed with."""
    events, pushed = [], {}
    for event in past.events({*_FINISHED, *_STOPPED, *_MISSED, *_PUSHED, "merged", "undone"}):
        if event.kind in _PUSHED and event.text.endswith(")"):
            pushed[event.task] = event.text
        elif event.kind == "merged" and event.task:
            events.append(replace(event, kind="landed", text=pushed.get(event.task, "")))
        else:
            events.append(event)
    return events


def _dollars(figures: Figures, cost: float | None) -> str:
    if cost is None:
        return "unknown"
    amount = f"${cost:,.2f}" if cost >= 0.1 or not cost else f"${cost:.4f}"
    notes = ["estimated"] if figures.cost_is_estimate else []
    notes += [f"{counted(figures.unpriced_calls, 'call')} of unknown cost"] if figures.unpriced_calls else []
    return ("at least " if figures.unpriced_calls else "") + amount + (f" ({'; '.join(notes)})" if notes else "")


def _tally(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())


def _first_tries(events: Sequence[Event]) -> int:
    missed: set[str | None] = set()
    count = 0
    for event in events:
        if event.kind in _MISSED:
            missed.add(event.task)
        elif event.kind in _FINISHED:
            count += event.task not in missed
            missed.discard(event.task)
    return count


def _reasons(events: Sequence[Event], kinds: Sequence[str]) -> dict[str, int]:
    known = get_args(Reason)
    named = (e.kind if e.kind in known else e.text.partition(":")[0] for e in events if e.kind in kinds)
    return dict(Counter(reason if reason in known else "other" for reason in named).most_common())


def _longest_stretch(runs: Sequence[Run], events: Sequence[Event]) -> Stretch:
    starts, before = [run.started for run in runs], [0.0, *accumulate(run.seconds for run in runs)]

    def running_time_at(time: float) -> float:
        index = bisect_right(starts, time) - 1
        return before[index] + min(runs[index].seconds, time - starts[index]) if index >= 0 else 0.0

    stretches, since, tasks = [], 0.0, 0
    for event in events:
        tasks += event.kind in _FINISHED
        if event.kind in _STOPPED:
            until = running_time_at(event.at)
            stretches.append(Stretch(until - since, tasks))
            since, tasks = until, 0
    stretches.append(Stretch(before[-1] - since, tasks, unbroken=bool(runs)))
    return max(stretches, key=lambda stretch: stretch.seconds)
