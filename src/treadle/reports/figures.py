"""How well a loop works, counted from what really ran. A task that was reopened counts each time that it finishes."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import get_args

from msgspec import Struct
from msgspec.structs import replace

from treadle.config.values import duration_text
from treadle.i18n import tr
from treadle.ledger.attempts import AgentTotals
from treadle.ledger.journal import CALLS_FOR_A_PERSON, Event, EventKind, Journal
from treadle.ledger.runs import Run
from treadle.model.loop import Loop
from treadle.model.task import Proof, proof_in_words
from treadle.project.context import Context
from treadle.text import counted, dollars, one_line

_FINISHED: tuple[EventKind, ...] = ("landed", "done")
_MISSED: tuple[EventKind, ...] = ("retry", "failed")


class Stretch(Struct, frozen=True):
    """Time that the loop spent running, without the pauses between runs."""

    seconds: float = 0.0
    tasks: int = 0
    unbroken: bool = False  # nobody has been needed since it began


class AgentFigures(Struct, frozen=True):
    agent: str
    role: str
    calls: int
    attempts: int
    landed: int | None  # None, here and below, for a role that lands nothing
    landing_rate: float | None
    unpriced_calls: int
    cost_usd: float | None
    cost_is_estimate: bool
    cost_per_landed_usd: float | None


class VerifierFigures(Struct, frozen=True):
    calls: int
    catches: int  # objections that stood
    tasks_caught: int
    dismissed: int  # objections that did not
    unpriced_calls: int
    cost_usd: float | None
    cost_is_estimate: bool
    cost_per_catch_usd: float | None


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
    agents: list[AgentFigures]
    verifier: VerifierFigures | None


def figures_of(context: Context) -> Figures:
    name, project = context.loop.name, context.project
    journal, totals = context.ledger.journal, context.ledger.runs.totals()
    runs, events = context.ledger.runs.recent()[::-1], _events(journal)
    kinds = Counter(event.kind for event in events)
    landed, finished, first_try = kinds["landed"], kinds["landed"] + kinds["done"], _first_tries(events)
    proofs = Counter(event.proof for event in events if event.kind == "landed")
    by_agent = context.ledger.attempts.by_agent()
    return Figures(
        loop=name,
        runs=len(runs),
        under_way=bool(runs and runs[-1].ended is None and (runs[-1].driver == "next" or project.is_running(name))),
        landed=landed,
        proofs={proof: proofs[proof] for proof in get_args(Proof) if proofs[proof]},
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
        stops=_reasons(events, CALLS_FOR_A_PERSON),
        person_needed=sum(kinds[kind] for kind in CALLS_FOR_A_PERSON),
        decisions=journal.decision_count(),
        longest_stretch=_longest_stretch(runs, events),
        agents=[_of_agent(context.loop, each) for each in by_agent],
        verifier=_of_verifier(context, [each for each in by_agent if each.role == "verifier"]),
    )


def figure_rows(figures: Figures) -> list[tuple[str, str]]:
    """Each figure's label and text."""
    if not figures.runs:
        return [(tr("Runs"), tr("none: this loop has never run"))]
    stretch, rate = figures.longest_stretch, figures.first_try_rate
    proofs = f" ({_tally({proof_in_words(p): n for p, n in figures.proofs.items()})})" if figures.proofs else ""
    undone = f"; {_tally({tr('undone'): figures.undone})}" if figures.undone else ""
    under_way = f"; {tr('one is under way, so these figures will change')}" if figures.under_way else ""
    unlanded = figures.finished - figures.landed
    first_tries = tr("{some} of {total}", some=f"{figures.first_try:,}", total=f"{figures.finished:,}")
    tasks, needed = counted(stretch.tasks, "task"), counted(figures.person_needed, "time")
    longest = tr("{time} of running, {tasks}", time=duration_text(stretch.seconds), tasks=tasks)
    rows = {
        tr("Runs"): f"{figures.runs:,}{under_way}",
        tr("Tasks landed"): f"{figures.landed:,}{proofs}{undone}",
        tr("Finished with nothing to land"): f"{unlanded:,}" if unlanded else "",
        tr("First try"): "" if rate is None else f"{rate:.0%} ({first_tries})",
        tr("Cost"): _cost_of(figures) if figures.calls else "",
        tr("Cost per landed task"): _dollars(figures, figures.cost_per_landed_usd) if figures.landed else "",
        tr("The verifier"): _verifier_row(figures.verifier) if figures.verifier else "",
        tr("Why attempts failed"): _tally(figures.failed_attempts),
        tr("Why tasks stopped"): _tally(figures.stops),
        tr("A person was needed"): f"{needed}; {counted(figures.decisions, 'decision')}",
        tr("Longest stretch without one"): longest + (tr(", and still unbroken") if stretch.unbroken else ""),
    }
    by_agent = map(_agent_row, figures.agents) if len(figures.agents) > 1 else ()
    return [*((label, text) for label, text in rows.items() if text), *by_agent]


def _of_agent(loop: Loop, totals: AgentTotals) -> AgentFigures:
    name = next((f"{name}: " for name, spec in loop.agents.items() if spec == totals.agent), "")
    landed, cost = totals.landed if totals.role == "worker" else None, totals.cost_usd
    return AgentFigures(
        agent=name + totals.agent.label if totals.agent else "the caller of `next`",
        role=totals.role,
        calls=totals.calls,
        attempts=totals.tries,
        landed=landed,
        landing_rate=landed / totals.tries if landed is not None and totals.tries else None,
        unpriced_calls=totals.calls - totals.priced,
        cost_usd=cost,
        cost_is_estimate=bool(totals.estimated),
        cost_per_landed_usd=cost / landed if landed and cost is not None else None,
    )


def _of_verifier(context: Context, totals: Sequence[AgentTotals]) -> VerifierFigures | None:
    if not totals:
        return None
    raised, costs = context.ledger.attempts.objections(), [one.cost_usd for one in totals if one.cost_usd is not None]
    caught = [task for task, objection in raised if objection.stands]
    return VerifierFigures(
        calls=sum(one.calls for one in totals),
        catches=len(caught),
        tasks_caught=len(set(caught)),
        dismissed=len(raised) - len(caught),
        unpriced_calls=sum(one.calls - one.priced for one in totals),
        cost_usd=sum(costs) if costs else None,
        cost_is_estimate=any(one.estimated for one in totals),
        cost_per_catch_usd=sum(costs) / len(caught) if costs and caught else None,
    )


def _verifier_row(one: VerifierFigures) -> str:
    faults, tasks = counted(one.catches, "fault"), counted(one.tasks_caught, "task")
    parts = [tr("caught {faults} in {tasks}", faults=faults, tasks=tasks)]
    if one.dismissed:
        parts.append(tr("{objections} did not stand", objections=counted(one.dismissed, "objection")))
    parts.append(tr("cost {cost}", cost=_cost_of(one)))
    if one.cost_per_catch_usd is not None:
        parts.append(tr("{cost} per catch", cost=dollars(one.cost_per_catch_usd)))
    return "; ".join(parts)


def _agent_row(one: AgentFigures) -> tuple[str, str]:
    parts = [tr("cost {cost}", cost=_cost_of(one))]
    if one.landing_rate is not None:
        share = tr("{some} of {total}", some=f"{one.landed:,}", total=counted(one.attempts, "attempt"))
        parts.insert(0, f"{one.landing_rate:.0%} {tr('landed')} ({share})")
    if one.cost_per_landed_usd is not None:
        parts.append(tr("{cost} per landed task", cost=dollars(one.cost_per_landed_usd)))
    return f"{tr(one.role).capitalize()} {one_line(one.agent, 100)}", "; ".join(parts)


def _cost_of(one: Figures | AgentFigures | VerifierFigures) -> str:
    return tr("{cost} for {calls}", cost=_dollars(one, one.cost_usd), calls=counted(one.calls, "call"))


def _events(journal: Journal) -> list[Event]:
    """Read the events that the figures count. A pull request that is merged is a landing."""
    events = journal.of_kinds({*_FINISHED, *CALLS_FOR_A_PERSON, *_MISSED, "merged", "undone"})
    return [replace(event, kind="landed") if event.kind == "merged" and event.task else event for event in events]


def _dollars(figures: Figures | AgentFigures | VerifierFigures, cost: float | None) -> str:
    if cost is None:
        return tr("unknown")
    amount, notes = dollars(cost), [tr("estimated")] if figures.cost_is_estimate else []
    if figures.unpriced_calls:
        amount = tr("at least {cost}", cost=amount)
        notes.append(tr("{n} of unknown cost", n=counted(figures.unpriced_calls, "call")))
    return amount + (f" ({'; '.join(notes)})" if notes else "")


def _tally(counts: Mapping[str, int]) -> str:
    return tr(", ").join(tr("{n} {kind}", n=f"{count:,}", kind=name) for name, count in counts.items())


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
    return dict(Counter(event.reason or "other" for event in events if event.kind in kinds).most_common())


def _longest_stretch(runs: Sequence[Run], events: Sequence[Event]) -> Stretch:
    starts, before = [run.started for run in runs], [0.0, *accumulate(run.seconds for run in runs)]

    def running_time_at(time: float) -> float:
        index = bisect_right(starts, time) - 1
        return before[index] + min(runs[index].seconds, time - starts[index]) if index >= 0 else 0.0

    stretches, since, tasks = [], 0.0, 0
    for event in events:
        tasks += event.kind in _FINISHED
        if event.kind in CALLS_FOR_A_PERSON:
            until = running_time_at(event.at)
            stretches.append(Stretch(until - since, tasks))
            since, tasks = until, 0
    stretches.append(Stretch(before[-1] - since, tasks, unbroken=bool(runs)))
    return max(stretches, key=lambda stretch: stretch.seconds)
