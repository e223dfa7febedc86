"""The executor that sends attempts to `treadle worker`. The ledger, the budget and landing stay here."""

from collections.abc import Iterator
from contextlib import ExitStack

from msgspec.structs import replace

from treadle.budget import Budget
from treadle.errors import TreadleError
from treadle.model.attempt import Order
from treadle.remote import parcels
from treadle.remote.desk import Desk
from treadle.remote.exchange import Exchange
from treadle.runner.control import Control
from treadle.runner.executor import Executor
from treadle.runner.outbox import Outbox
from treadle.runner.proxy import Link, Proxy
from treadle.runner.worker import Worker
from treadle.steps.begin import Orders
from treadle.steps.context import Context
from treadle.steps.delivery import Delivery
from treadle.steps.recover import recover
from treadle.workspace.slot import Slot


class Coordinator(Executor):
    def __init__(self, context: Context, control: Control, stack: ExitStack) -> None:
        super().__init__(context, control)
        spec = context.loop.executor
        assert spec
        _refuse_lfs(context)
        exchange = Exchange(context.repo, spec.remote)
        try:
            exchange.require_reachable("add it with `git remote add`, or correct `executor.remote`")
            desk = stack.enter_context(Desk(spec, self._warn))
        except TreadleError as error:
            raise context.loop.error("executor", error.message, error.fix) from None
        outbox = Outbox(context.site, exchange)
        stack.callback(outbox.close)
        self._link = Link(desk, outbox, f"temporal://{spec.temporal}/{spec.queue}")
        self._out: dict[str, str] = {}  # what an earlier run sent, and may still be running
        if not desk.has_workers():
            self._warn(f"no worker is taking from the queue `{spec.queue}` yet; the run waits for a `treadle worker`")

    def recover(self) -> None:
        context, link = self.context, self._link
        sent = link.outbox.sent()
        for attempt in context.ledger.attempts.open():
            if attempt.place == link.place and attempt.order.id in sent and not attempt.work:
                self._out[attempt.order.id] = sent.pop(attempt.order.id)
        recover(context, leaving=self._out)
        # The ledger has ended the rest, perhaps by a `retry` while no run was watching.
        link.outbox.withdraw([attempt for attempt in sent if link.desk.abandon(attempt)])

    def still_running(self) -> Iterator[Order]:
        context = self.context
        for attempt, commit in self._out.items():
            record, sent = context.ledger.attempts[attempt], parcels.unpack_order(context.repo.objects, commit)[0]
            task = context.ledger.tasks[sent.task.id].task
            context.ledger.journal.add("resumed", "it went on without this machine, so it is not sent again", task.id)
            yield replace(Orders(context, here=False).renewed(record, task, sent.target), briefing=sent.briefing)

    def worker(self, delivery: Delivery, order: Order, slot: Slot, budget: Budget) -> Worker:
        return Proxy(delivery, order, slot, budget, self.control, self._link, self._out.get(order.id))

    def _warn(self, text: str) -> None:
        self.context.ledger.journal.add("warning", text)


def _refuse_lfs(context: Context) -> None:
    """A pointer would land, and the content that it points to would stay on a worker."""
    if context.repo.git.maybe("grep", "-lE", "^[^#].*[[:space:]]filter=lfs", "HEAD", "--", ":(glob)**/.gitattributes"):
        message = "this repository uses Git LFS, whose files cannot travel between machines"
        raise context.loop.error("executor", message, "use `executor: local`")
