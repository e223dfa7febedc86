"""`next`: choosing a task and handing out its prompt. It starts once a task, so it loads only what it needs."""

from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from treadle.backlog.sync import sync
from treadle.delivery import checkout_edits
from treadle.engine.begin import begin
from treadle.engine.choose import Blocked, Resume, Start, why_chosen
from treadle.engine.deliveries import delivery_for
from treadle.engine.one_task import TaskFlow
from treadle.engine.opening import open_run
from treadle.engine.outstanding import handed_out
from treadle.engine.preview import first_choice
from treadle.errors import TreadleError
from treadle.ledger.attempts import AttemptRecord
from treadle.ledger.facts import Fact
from treadle.ledger.transitions import Overtaken
from treadle.model import stops
from treadle.model.attempt import Order
from treadle.model.task import TaskRecord
from treadle.process.tool import never
from treadle.project.budget import Budget
from treadle.project.context import Context, Project
from treadle.project.slots import Slots
from treadle.prompts import prompt_for
from treadle.workspace.checkout import Checkout
from treadle.workspace.prepare import prepare

MOST_PRINTS = 3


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
    context = project.open(name, keep_parsed=True)
    context.repo.require_usable()
    context.here = True
    warnings = sync(context, to_run=True)
    with project.lock(context.loop.name, "next"), ExitStack() as stack:
        if out := handed_out(project, context.loop.name):
            return _again(context, out)
        run = open_run(context, "next")
        if not run.calls:
            from treadle.alerts import run_started

            run_started(context)
        if context.ledger.attempts.open() or context.ledger.facts.has(Fact.LANDING):
            from treadle.engine.recover import recover

            recover(context)
        checkout_edits.move_stale_edits(context)
        handed: Handed | str | None = "requested" if run.request else None
        flow = TaskFlow(delivery_for(context, Slots(context, stack), never, here=True), Budget(context, run.id))
        while not handed:
            with suppress(Overtaken):
                handed = _hand_out(flow)
        if isinstance(handed, Handed):
            return Next(context, handed, None, warnings)
        _end_run(context, run.id, handed)
        return Next(context, None, handed, warnings)


def _end_run(context: Context, run: int, stopped: str) -> None:
    from treadle.alerts import announce
    from treadle.engine.prune import prune

    context.ledger.runs.end(run, stopped)
    announce(context, stopped)
    prune(context)


def keep_reading(folder: Path, name: str | None) -> list[str]:
    """Read the list into the ledger, as `status` does, so that not every peek must. Returns the list's warnings."""
    project = Project.to_look_at(folder)
    with suppress(TreadleError):  # the peek says what is wrong
        if project.has_ledger:
            return sync(project.open(name), to_run=True)
    return []


def peek(project: Project, name: str | None) -> Next:
    """Give what `next` would print. The project must be a scratch copy."""
    if out := handed_out(project, name):
        context = Context(project, out.order.loop)
        return Next(context, context.ledger.facts.get(Fact.HANDED_OUT, Handed))
    context = project.open(name)
    context.repo.require_usable()
    context.here = True
    warnings = sync(context, to_run=True)
    choice = first_choice(context, "next", here=True)
    if isinstance(choice, Blocked):
        return Next(context, None, choice.limit or stops.when_idle(context.ledger.tasks.counts()), warnings)
    order, file = replace(choice.order, agent=None), Checkout(context.pool).result_file
    return Next(context, _handed(order, choice.record, prompt_for(order, file)[0], file), None, warnings)


def _hand_out(flow: TaskFlow) -> Handed | str | None:
    """Give a prompt, or why there is none; or None where the choice is to be made again."""
    context, ledger, run = flow.context, flow.context.ledger, flow.budget.run
    sync(context, to_run=True)
    choice = flow.next_order()
    if isinstance(choice, Blocked):
        return choice.limit or stops.when_idle(ledger.tasks.counts())
    if isinstance(choice, Resume):
        flow.conclude(choice.order, choice.work, flow.delivery.slots.spare())
    if not isinstance(choice, Start):
        return None
    if (last := ledger.attempts.latest_in(run)) and last.work and (error := flow.budget.unmeasurable(last.work)):
        ledger.runs.end(run, "error")
        raise error
    if choice.order.role == "verifier":  # `ingest` was cut short, or could not reach it
        from treadle.engine.verify_now import verify_now

        verify_now(flow, choice)
        return None
    order, checkout = replace(choice.order, agent=None), Checkout(context.pool)
    handed = _handed(order, choice.record, prepare(order, checkout, context.pool, never), checkout.result_file)
    with ledger.transaction():
        begin(context, choice.record, order, run, str(checkout.folder))
        ledger.facts.set(Fact.HANDED_OUT, handed)
    return handed


def _again(context: Context, out: AttemptRecord) -> Next:
    """Hand out the same prompt again. A shell loop whose `ingest` never runs must not go round for ever."""
    ledger = context.ledger
    handed = ledger.facts.get(Fact.HANDED_OUT, Handed)
    assert handed
    run = ledger.runs.open()
    is_requested = run and run.request
    if is_requested or handed.prints >= MOST_PRINTS:
        stopped = "requested" if is_requested else "attempts"
        ledger.runs.end(out.run, stopped)
        ledger.facts.set(Fact.HANDED_OUT, replace(handed, prints=0))
        return Next(context, None, stopped)
    handed = replace(handed, prints=handed.prints + 1, why="it was handed out before, and `ingest` has not run since")
    ledger.facts.set(Fact.HANDED_OUT, handed)
    return Next(context, handed)


def _handed(order: Order, record: TaskRecord, prompt: str, result_file: Path) -> Handed:
    return Handed(order.task.id, order.role, order.number, prompt, why_chosen(record), str(result_file))
