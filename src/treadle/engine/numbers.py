"""What an order needs for its `metric` and the loop's `ratchet`, before any call."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from treadle.backlog.tries import tries_at
from treadle.model.attempt import Order
from treadle.model.loop import Loop
from treadle.model.metric import Metric
from treadle.model.task import TaskRecord
from treadle.project.context import Context

if TYPE_CHECKING:
    from treadle.workspace.slot import Slot

_TRIES_READ = 200


def metric_of(loop: Loop, record: TaskRecord) -> Metric | None:
    """Give the number that the work must improve. Work that only corrects what was delivered needs no second gain."""
    is_correction = record.history.rework or record.history.redo
    return None if is_correction or not loop.edit else record.task.metric or loop.metric


def with_numbers(context: Context, order: Order, slot: Callable[[], "Slot"] | None, halt: Callable[[], bool]) -> Order:
    """See that the base gives each number, and brief the worker on them. With no `slot`, nothing is run."""
    metrics = [*filter(None, [order.metric]), *context.loop.ratchet]
    if not (metrics and order.edits):
        return order
    from treadle.gates.benchmark import Benchmark
    from treadle.gates.gauge import Gauge

    log = context.pool.state / "base" / f"{context.loop.name}.log"
    numbers = {m.command: Gauge(m, slot(), log, halt).number_of_base(order.base) for m in metrics} if slot else {}
    files = {path for metric in metrics for path in Benchmark(context.repo.objects, order, metric.command).files()}
    tries = tries_at(context, order.metric, _TRIES_READ) if order.is_try else ()
    briefing = replace(order.briefing, numbers=numbers, benchmark=tuple(sorted(files)), tries=tuple(tries))
    return replace(order, briefing=briefing)
