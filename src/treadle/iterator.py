"""`next` and `ingest`: the two halves of an attempt, for a caller that runs the agent itself."""

from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from treadle import alerts, attempt
from treadle.budget import Budget
from treadle.deliveries import delivery_for
from treadle.errors import TreadleError
from treadle.ledger import loops_at_work
from treadle.ledger.attempts import AttemptRecord
from treadle.model.attempt import Call, Order
from treadle.model.task import TaskRecord
from treadle.process.supervisor import never
from treadle.prompts import prompt_for
from treadle.steps import here, rounds
from treadle.steps.begin import Orders, begin, resume
from treadle.steps.choose import Chooser, why_chosen
from treadle.steps.conclude import conclude, keep, set_aside
from treadle.steps.context import Context, Project
from treadle.steps.ending import standing
from treadle.steps.opening import open_run
from treadle.steps.prune import prune
from treadle.steps.recover import awaits_ingest, recover
from treadle.steps.slots import Slots
from treadle.steps.sync import sync
from treadle.steps.vet import Vetter
from treadle.workspace.checkout import Checkout, MovedOn

MOST_PRINTS = 3
_HANDED = "handed out"


class Handed(Struct, frozen=True):
    """A prompt for the caller's agent."""

    task: str
    role: str
    attempt: int
    prompt: str
    why: str
    result_file: str
    prints: int = 1


class Next(NamedTuple):
    context: Context
    handed: Handed | None
    stopped: str | None = None  # why there is no prompt
    warnings: list[str] = []  # noqa: RUF012


def next_prompt(project: Project, name: str | None) -> Next:
    if out := _handed_out(project, name):
        with project.lock(out.order.loop.name, "next"):
            return _again(Context(project, out.order.loop), out)
    context = project.open(name)
    context.repo.require_usable()
    warnings = sync(context, to_run=True)
    with project.lock(context.loop.name, "next"), ExitStack() as stack:
        if out := _handed_out(project, context.loop.name):
            return _again(context, out)
        run = open_run(context, "next")
        if not run.calls:
            alerts.run_started(context)
        recover(context)
        here.tidy(context)
        handed = "requested" if run.request else _hand_out(context, run.id, Slots(context, stack))
        if isinstance(handed, Handed):
            return Next(context, handed, None, warnings)
        context.ledger.runs.end(run.id, handed)
        alerts.announce(context, handed)
        prune(context)
        return Next(context, None, handed, warnings)


def peek(project: Project, name: str | None) -> Next:
    """What `next` would print. The project must be a scratch copy."""
    if out := _handed_out(project, name):
        context = Context(project, out.order.loop)
        return Next(context, context.ledger.facts.get(_HANDED, Handed))
    context = project.open(name)
    context.repo.require_usable()
    warnings = sync(context, to_run=True)
    rounds.foresee(context, here=True)
    if not (record := next(Chooser(context, never).candidates(), None)):
        return Next(context, None, standing(context.ledger), warnings)
    if limit := Budget(context.ledger, context.loop, open_run(context, "next").id, context.clock.now).bars(
        record.task.id
    ):
        return Next(context, None, limit, warnings)
    head, file = context.repo.resolve("HEAD") or "HEAD", Checkout(context.site).result_file
    order = Orders(context, here=True).make(record, "HEAD", head)
    return Next(context, _handed(order, record, prompt_for(order, file)[0], file), None, warnings)


def ingest(
    project: Project, name: str | None, said: str | None, said_in: Path | None = None
) -> tuple[Context, TaskRecord]:
    """Judge what the caller's agent left. `said` is its result or final message, and `said_in` the file of that."""
    if not (out := _handed_out(project, name, resumable=True)):
        project.loop_name(name)
        raise TreadleError("no task has been handed out, so there is nothing to take in", "run `treadle next` first")
    # The loop as it was when the prompt was printed: the agent may have changed the file since.
    context = Context(project, out.order.loop)
    ledger = context.ledger
    with project.lock(context.loop.name, "ingest"), ExitStack() as stack:
        out = ledger.attempts[out.order.id]
        if out.ended:
            raise TreadleError(f"`{out.order.task.id}` has just been taken in", "run `treadle next`")
        order = Orders(context, here=True).renewed(out, out.order.task, out.order.target)
        order, work = replace(order, tick=out.order.tick), out.work
        if not work:
            checkout = Checkout(context.site)
            if said is not None:
                checkout.result_file.unlink(missing_ok=True)
            if said_in and said_in.is_relative_to(checkout.folder) and order.records_files:
                checkout.spare(order, str(said_in.relative_to(checkout.folder)))
            try:
                work = attempt.collect(order, Call(said or ""), checkout, context.site)
            except MovedOn:
                set_aside(ledger, order, "the checkout has moved on")
                raise
            keep(context, order, work)
            ledger.runs.add_seconds(out.run, context.clock.now() - out.started)
        slots = Slots(context, stack)
        delivery = delivery_for(context, slots, never, here=True)
        conclude(delivery, order, work, slots.spare())
        rounds.concluded(context, order.task.id)
        delivery.tracker.lap()
    alerts.announce(context, None)
    return context, ledger.tasks[order.task.id]


def _hand_out(context: Context, run: int, slots: Slots) -> Handed | str:
    """A prompt, or why there is none."""
    ledger, chooser, vetter = context.ledger, Chooser(context, never), Vetter(context, never)
    budget = Budget(ledger, context.loop, run, context.clock.now)
    orders, delivery = Orders(context, here=True), delivery_for(context, slots, never, here=True)
    delivery.tracker.lap()
    source = rounds.Rounds(delivery)
    while True:
        sync(context, to_run=True)
        source.lap()
        if not (record := next(chooser.candidates(), None)):
            if source.another():
                continue
            return standing(ledger)
        if record.history.unjudged:
            earlier = resume(context, record)
            assert earlier.work
            conclude(
                delivery, orders.renewed(earlier, record.task, delivery.target(record)), earlier.work, slots.spare()
            )
            continue
        if limit := budget.bars(record.task.id):
            return limit
        if (last := ledger.attempts.latest_in(run)) and last.work and (error := budget.unmeasurable(last.work)):
            ledger.runs.end(run, "error")
            raise error
        base = delivery.base(record)
        if vetter.settles(record, base, slots.spare):
            delivery.tracker.lap()
            continue
        order, checkout = (
            replace(orders.make(record, delivery.target(record), base), agent=None),
            Checkout(context.site),
        )
        handed = _handed(order, record, attempt.prepare(order, checkout, context.site, never), checkout.result_file)
        with ledger.transaction():
            begin(context, order, run, str(checkout.folder))
            ledger.facts.set(_HANDED, handed)
        return handed


def _again(context: Context, out: AttemptRecord) -> Next:
    """A shell loop whose `ingest` never runs must not go round for ever."""
    ledger = context.ledger
    handed = ledger.facts.get(_HANDED, Handed)
    assert handed
    run = ledger.runs.open()
    stopped = "requested" if run and run.request else "attempts" if handed.prints >= MOST_PRINTS else None
    if stopped:
        ledger.runs.end(out.run, stopped)
        ledger.facts.set(_HANDED, replace(handed, prints=0))
        return Next(context, None, stopped)
    handed = replace(handed, prints=handed.prints + 1, why="it was handed out before, and `ingest` has not run since")
    ledger.facts.set(_HANDED, handed)
    return Next(context, handed)


def _handed(order: Order, record: TaskRecord, prompt: str, result_file: Path) -> Handed:
    return Handed(order.task.id, order.role, order.number, prompt, why_chosen(record), str(result_file))


def _handed_out(project: Project, name: str | None, *, resumable: bool = False) -> AttemptRecord | None:
    """The attempt that waits for `ingest`. The ledger alone names it: the agent may delete the loop file."""
    loops = [loop for loop in loops_at_work(project.database) if name in (None, loop)] if project.has_ledger else []
    attempts = [out for loop in loops for out in project.ledger(loop).attempts.open()]
    waiting = [out for out in attempts if awaits_ingest(out) or (resumable and out.order.agent is None)]
    for out in waiting:
        if out.place != str(project.repo.root):
            fix = f"go there, or drop it with `treadle retry {out.order.task.id}`"
            raise TreadleError(f"`{out.order.task.id}` was handed out in {out.place}", fix)
    if len(waiting) > 1:
        raise TreadleError("more than one loop has handed out a task", f"name one of {', '.join(loops)}")
    return waiting[0] if waiting else None
