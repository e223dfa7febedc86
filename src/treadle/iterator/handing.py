"""`next`: choosing a task and handing out its prompt. It starts once a task, so it loads only what it needs."""

from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from treadle import alerts
from treadle.budget import Budget
from treadle.deliveries import delivery_for
from treadle.iterator.outstanding import handed_out
from treadle.landing import LANDING
from treadle.ledger.attempts import AttemptRecord
from treadle.ledger.tasks import Overtaken
from treadle.model.attempt import Order
from treadle.model.task import TaskRecord
from treadle.process.supervisor import never
from treadle.prompts import prompt_for
from treadle.steps import here, rounds
from treadle.steps.begin import Orders, begin, resume
from treadle.steps.choose import Chooser, why_chosen
from treadle.steps.context import Context, Project
from treadle.steps.ending import standing
from treadle.steps.opening import open_run
from treadle.steps.prune import prune
from treadle.steps.slots import Slots
from treadle.steps.sync import sync
from treadle.steps.vet import Vetter
from treadle.workspace.checkout import Checkout
from treadle.workspace.prepare import prepare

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
    if out := handed_out(project, name):
        with project.lock(out.order.loop.name, "next"):
            return _again(Context(project, out.order.loop), out)
    context = project.open(name)
    context.repo.require_usable()
    warnings = sync(context, to_run=True)
    with project.lock(context.loop.name, "next"), ExitStack() as stack:
        if out := handed_out(project, context.loop.name):
            return _again(context, out)
        run = open_run(context, "next")
        if not run.calls:
            alerts.run_started(context)
        if context.ledger.attempts.open() or context.ledger.facts.has(LANDING):
            from treadle.steps.recover import recover

            recover(context)
        here.tidy(context)
        handed: Handed | str | None = "requested" if run.request else None
        slots = Slots(context, stack)
        while not handed:
            with suppress(Overtaken):
                handed = _hand_out(context, run.id, slots)
        if isinstance(handed, Handed):
            return Next(context, handed, None, warnings)
        context.ledger.runs.end(run.id, handed)
        alerts.announce(context, handed)
        prune(context)
        return Next(context, None, handed, warnings)


def peek(project: Project, name: str | None) -> Next:
    """What `next` would print. The project must be a scratch copy."""
    if out := handed_out(project, name):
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
    order = replace(Orders(context, here=True).make(record, "HEAD", head), agent=None)
    return Next(context, _handed(order, record, prompt_for(order, file)[0], file), None, warnings)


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
            from treadle.steps.conclude import conclude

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
        handed = _handed(order, record, prepare(order, checkout, context.site, never), checkout.result_file)
        with ledger.transaction():
            begin(context, record, order, run, str(checkout.folder))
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
