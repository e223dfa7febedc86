"""The coordinator's thread for one attempt that runs on another machine."""

import time
from concurrent.futures import wait
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from treadle.engine.control import StopControl
from treadle.engine.one_task import TaskFlow
from treadle.engine.records import pause, save_work
from treadle.engine.sent_orders import SentOrders
from treadle.engine.worker import Worker
from treadle.errors import TreadleError
from treadle.model.attempt import Call, Order, Outcome, Work
from treadle.prompts import prompt_for
from treadle.remote import packing
from treadle.remote.client import LostAttempt, RunningAttempt, TemporalClient
from treadle.remote.exchange import Withdrawn
from treadle.remote.messages import LIVE_LOGS, Progress, Reply, Report, ticket_for
from treadle.sources.ticks import ticked
from treadle.workspace.prepare import PROMPT_FILE
from treadle.workspace.slot import Slot

_POLL = 0.5  # news comes only once a second, and there may be 128 of these threads
_GRACE = 30.0  # for a recalled agent to hear of it and end, and its files to arrive
_NOTHING = Work(Call(ending="halted"))


class RemoteLink(NamedTuple):
    client: TemporalClient
    sent_orders: SentOrders
    place: str


class RemoteWorker(Worker):
    """An error between sending and keeping leaves the attempt open, so that the next run picks it up."""

    def __init__(
        self, flow: TaskFlow, order: Order, slot: Slot, control: StopControl, link: RemoteLink, sent: str | None
    ) -> None:
        """Get ready to follow one attempt on another machine.

        `sent` is the order's commit, where an earlier run sent it.
        """
        super().__init__(flow, order, slot, control)
        self.where = link.place
        self.activity = "waiting for a worker"
        self._link = link
        self._sent = sent
        self._folder = self._context.pool.attempt_folder(order.id)
        self._seen = Progress()
        self._worker = ""

    def run(self, work: Work | None = None) -> Work:
        if work:
            return super().run(work)
        context, order, sent_orders = self._context, self.order, self._link.sent_orders
        commit = self._sent or self._send()
        ending = self._await(self._link.client.follow(order.id, None if self._sent else ticket_for(order, commit)))
        if context.ledger.attempts[order.id].ended is not None:
            context.ledger.journal.add("refused", "a result came for an attempt that is superseded", order.task.id)
            sent_orders.withdraw([order.id])
            return _NOTHING
        report = (
            self._left_behind(ending, commit) if isinstance(ending, LostAttempt) else self._received(ending, commit)
        )
        if not report:
            return _NOTHING
        self.spent(report.outcome.work.call.usage)
        self.filled(report.outcome.work.call.windows)
        work = self._budget.as_halted(report.outcome.work)
        judged = report.judged and work is report.outcome.work and self._stands(report.outcome, commit)
        if work.snapshot and work.snapshot.changed:
            context.repo.set_refs({order.kept_ref: work.snapshot.commit})
        save_work(context, order, work)
        if isinstance(ending, Reply) and not ending.error:
            sent_orders.finish(order.id)
        else:
            sent_orders.withdraw([order.id])
        for warning in report.warnings:
            context.ledger.journal.add("warning", f"{self._worker}: {warning}", order.task.id)
        self.activity = "landing" if judged else "running the checks"
        self._flow.conclude(order, work, self.slot, report.outcome if judged else None)
        return work

    def _send(self) -> str:
        context, order = self._context, self.order
        try:
            # For `show --prompt` meanwhile. The worker's own, with its paths, comes back with the report.
            self._folder.mkdir(parents=True, exist_ok=True)
            prompt = prompt_for(order, Path("$TREADLE_RESULT"))[0]
            (self._folder / PROMPT_FILE).write_text(context.pool.mask.text(prompt), encoding="utf-8")
            return self._link.sent_orders.send(order)
        except BaseException:
            pause(context.ledger, order, "it could not be sent")
            self._link.sent_orders.finish(order.id)
            raise

    def _await(self, followed: RunningAttempt) -> Reply | LostAttempt:
        spec, deadline = self.order.loop.executor, None
        assert spec
        while not wait([followed.ending], _POLL).done:
            self._note(followed)
            if self._control.stopped:
                followed.recalled_if_waiting.set()
            # As on one machine, a limit ends a call but lets its checks finish.
            if not deadline and (self._control.halted() or (not self._seen.call_over and self.should_stop())):
                self._link.client.recall(followed)
                deadline = time.monotonic() + _GRACE
            if deadline and time.monotonic() > deadline:
                if not self._link.client.abandon(self.order.id):
                    raise TreadleError(
                        f"`{self.order.task.id}` cannot be called back, because {spec.temporal} does not answer",
                        "run again once it does. A worker that cannot reach it either stops its agent by itself",
                    )
                followed.ending.cancel()
                return LostAttempt(f"{self._worker or 'its worker'} did not answer when it was called back")
        self._note(followed)
        return followed.ending.result()

    def _note(self, followed: RunningAttempt) -> None:
        progress = followed.progress
        self._taken_by(followed.worker)
        if not progress or progress == self._seen:
            return
        if progress.usage != self._seen.usage:
            self.spent(progress.usage)
        for name in LIVE_LOGS:
            if (tail := progress.tails.get(name)) and tail != self._seen.tails.get(name):
                (self._folder / name).write_text(tail, encoding="utf-8")
        self._seen = progress
        self.doing(f"{self._worker}: {progress.activity}")

    def _taken_by(self, worker: str) -> None:
        if worker and not self._worker:
            self._worker = worker
            self._context.ledger.journal.add("taken", f"by the worker {worker}", self.order.task.id)

    def _received(self, reply: Reply, commit: str) -> Report | None:
        self._taken_by(reply.worker)
        if reply.error:
            self._control.fail(TreadleError(f"on the worker {reply.worker}: {reply.error}", reply.fix))
            return self._left_behind(LostAttempt(f"the worker {reply.worker} failed"), commit)
        try:
            self._link.sent_orders.exchange.get(self._link.sent_orders.ref(self.order.id))
        except Withdrawn:
            return self._left_behind(LostAttempt("its ref has gone from the remote"), commit)
        return packing.unpack_report(self._context.repo.objects, reply.commit, self._folder)

    def _left_behind(self, lost: LostAttempt, commit: str) -> Report | None:
        """Fetch what a lost worker has left.

        The call may have finished. Anyone who can push could have written its verdict, so that is dropped.
        """
        context, order, sent_orders = self._context, self.order, self._link.sent_orders
        tip = sent_orders.exchange.tip(sent_orders.ref(order.id))
        if tip and tip != commit:
            with suppress(Withdrawn):
                sent_orders.exchange.get(sent_orders.ref(order.id))
            with suppress(TreadleError):  # it is no report
                report = packing.unpack_report(context.repo.objects, tip, self._folder)
                context.ledger.journal.add("resumed", f"{lost.why}, but its work had arrived", order.task.id)
                return Report(Outcome(report.outcome.work))
        pause(context.ledger, order, lost.why)
        sent_orders.withdraw([order.id])
        return None

    def _stands(self, outcome: Outcome, commit: str) -> bool:
        """Whether the worker's verdict is the one that this machine's gates were to give."""
        context, order, verdict = self._context, self.order, outcome.verdict
        objects = context.repo.objects
        if order.hidden_checks:  # their files never leave this machine
            return False
        if self._sent:  # the loop or the task may have been edited since
            then, now = packing.unpack_order(objects, commit)[0], packing.outgoing(context.repo.root, order)
            if (then.loop, then.task, then.tick) != (now.loop, now.task, now.tick):
                return False
        if verdict and verdict.tree and order.tick and order.task.file.endswith(".json"):
            # Which of Task Master's lists is ticked depends on a file that only this checkout has.
            ours = ticked(objects, context.source, order.base, order.task.file, [order.task.id])
            return objects.item(ours, order.task.file) == objects.item(verdict.tree, order.task.file)
        return True
