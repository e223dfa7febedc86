"""Sending attempts to `treadle worker`. The ledger, the budget and landing stay here."""

from collections.abc import Iterator
from contextlib import ExitStack

from msgspec.structs import replace

from treadle.engine.begin import OrderMaker
from treadle.engine.control import StopControl
from treadle.engine.one_task import TaskFlow
from treadle.engine.recover import recover
from treadle.engine.remote_worker import RemoteLink, RemoteWorker
from treadle.engine.sent_orders import SentOrders
from treadle.engine.worker import Worker
from treadle.errors import TreadleError
from treadle.model.attempt import Order
from treadle.project.context import Context
from treadle.remote import packing
from treadle.remote.client import TemporalClient
from treadle.remote.exchange import Exchange
from treadle.workspace.slot import Slot


class Coordinator:
    def __init__(self, context: Context, control: StopControl, stack: ExitStack) -> None:
        self.context, self.control = context, control
        spec = context.loop.executor
        assert spec
        _refuse_lfs(context)
        exchange = Exchange(context.repo, spec.remote)
        try:
            exchange.require_reachable("add it with `git remote add`, or correct `executor.remote`")
            client = stack.enter_context(TemporalClient(spec, self._warn))
        except TreadleError as error:
            raise context.loop.error("executor", error.message, error.fix) from None
        sent_orders = SentOrders(context.pool, exchange)
        stack.callback(sent_orders.close)
        self._link = RemoteLink(client, sent_orders, f"temporal://{spec.temporal}/{spec.queue}")
        self._out: dict[str, str] = {}  # what an earlier run sent, and may still be running
        if not client.has_workers():
            self._warn(f"no worker is taking from the queue `{spec.queue}` yet; the run waits for a `treadle worker`")

    def recover(self) -> None:
        """Settle the attempts that an earlier run left open, but for those that go on elsewhere."""
        context, link = self.context, self._link
        sent = link.sent_orders.sent()
        for attempt in context.ledger.attempts.open():
            if attempt.place == link.place and attempt.order.id in sent and not attempt.work:
                self._out[attempt.order.id] = sent.pop(attempt.order.id)
        recover(context, leaving=self._out)
        # The ledger has ended the rest, perhaps by a `retry` while no run was watching.
        link.sent_orders.withdraw([attempt for attempt in sent if link.client.abandon(attempt)])

    def still_running(self) -> Iterator[Order]:
        """The orders that `recover` left open. Each is given a worker again."""
        context = self.context
        for attempt, commit in self._out.items():
            record, sent = context.ledger.attempts[attempt], packing.unpack_order(context.repo.objects, commit)[0]
            task = context.ledger.tasks[sent.task.id].task
            context.ledger.journal.add("resumed", "it went on without this machine, so it is not sent again", task.id)
            yield replace(OrderMaker(context, here=False).renewed(record, task, sent.target), briefing=sent.briefing)

    def worker(self, flow: TaskFlow, order: Order, slot: Slot) -> Worker:
        return RemoteWorker(flow, order, slot, self.control, self._link, self._out.get(order.id))

    def _warn(self, text: str) -> None:
        self.context.ledger.journal.add("warning", text)


def _refuse_lfs(context: Context) -> None:
    """Refuse a repository that uses Git LFS.

    A pointer would land, and the content that it points to would stay on a worker.
    """
    if context.repo.git.maybe("grep", "-lE", "^[^#].*[[:space:]]filter=lfs", "HEAD", "--", ":(glob)**/.gitattributes"):
        message = "this repository uses Git LFS, whose files cannot travel between machines"
        raise context.loop.error("executor", message, "use `executor: local`")
