"""The coordinator's thread for one attempt that runs on another machine."""

import time
from concurrent.futures import wait
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from treadle.budget import Budget
from treadle.errors import TreadleError
from treadle.gates.ticks import ticked
from treadle.model.attempt import Call, Order, Outcome, Work
from treadle.prompts import prompt_for
from treadle.remote import parcels
from treadle.remote.desk import Desk, Followed, Lost
from treadle.remote.exchange import Withdrawn
from treadle.remote.messages import LIVE_LOGS, Progress, Reply, Report, ticket_for
from treadle.runner.control import Control
from treadle.runner.outbox import Outbox
from treadle.runner.worker import Worker
from treadle.steps.conclude import conclude, keep, set_aside
from treadle.steps.delivery import Delivery
from treadle.workspace.prepare import PROMPT_FILE
from treadle.workspace.slot import Slot

_POLL = 0.5  # news comes only once a second, and there may be 128 of these threads
_GRACE = 20.0  # for a recalled agent to end and its files to arrive
_NOTHING = Work(Call(ending="halted"))


class Link(NamedTuple):
    desk: Desk
    outbox: Outbox
    place: str


class Proxy(Worker):
    """An error between sending and keeping leaves the attempt open, so that the next run picks it up."""

    def __init__(
        self,
        delivery: Delivery,
        order: Order,
        slot: Slot,
        budget: Budget,
        control: Control,
        link: Link,
        sent: str | None,
    ) -> None:
        """`sent` is the order's commit, where an earlier run sent it."""
        super().__init__(delivery, order, slot, budget, control)
        self.where = link.place
        self.activity = "waiting for a worker"
        self._link = link
        self._sent = sent
        self._folder = self._context.site.attempt_folder(order.id)
        self._seen = Progress()
        self._worker = ""

    def run(self, work: Work | None = None) -> Work:
        if work:
            return super().run(work)
        context, order, outbox = self._context, self.order, self._link.outbox
        commit = self._sent or self._send()
        ending = self._await(self._link.desk.follow(order.id, None if self._sent else ticket_for(order, commit)))
        if context.ledger.attempts[order.id].ended is not None:
            context.ledger.journal.add("refused", "a result came for an attempt that is superseded", order.task.id)
            outbox.withdraw([order.id])
            return _NOTHING
        report = self._left_behind(ending, commit) if isinstance(ending, Lost) else self._received(ending, commit)
        if not report:
            return _NOTHING
        work, judged = report.outcome.work, report.judged and self._stands(report.outcome, commit)
        self.spent(work.call.usage)
        if work.call.error and self._budget.spent():  # a client that was given the budget has stopped itself
            work, judged = replace(work, call=replace(work.call, ending="halted")), False
        if work.snapshot and work.snapshot.changed:
            context.repo.set_refs({order.kept_ref: work.snapshot.commit})
        keep(context, order, work)
        if isinstance(ending, Reply) and not ending.error:
            outbox.finish(order.id)
        else:
            outbox.withdraw([order.id])
        for warning in report.warnings:
            context.ledger.journal.add("warning", f"{self._worker}: {warning}", order.task.id)
        self.activity = "landing" if judged else "running the checks"
        conclude(self._delivery, order, work, self.slot, report.outcome if judged else None)
        return work

    def _send(self) -> str:
        context, order = self._context, self.order
        try:
            # For `show --prompt` meanwhile. The worker's own, with its paths, comes back with the report.
            self._folder.mkdir(parents=True, exist_ok=True)
            prompt = prompt_for(order, Path("$TREADLE_RESULT"))[0]
            (self._folder / PROMPT_FILE).write_text(context.site.mask.text(prompt), encoding="utf-8")
            return self._link.outbox.send(order)
        except BaseException:
            set_aside(context.ledger, order, "it could not be sent")
            self._link.outbox.finish(order.id)
            raise

    def _await(self, followed: Followed) -> Reply | Lost:
        spec, deadline = self.order.loop.executor, None
        assert spec
        while not wait([followed.ending], _POLL).done:
            self._note(followed)
            if self._control.stopped:
                followed.recalled_if_waiting.set()
            # As on one machine, a limit ends a call but lets its checks finish.
            if not deadline and (self._control.halted() or (not self._seen.call_over and self.should_stop())):
                self._link.desk.recall(followed)
                deadline = time.monotonic() + _GRACE
            if deadline and time.monotonic() > deadline:
                if not self._link.desk.abandon(self.order.id):
                    raise TreadleError(
                        f"`{self.order.task.id}` cannot be called back, because {spec.temporal} does not answer",
                        "run again once it does. A worker that cannot reach it either stops its agent by itself",
                    )
                followed.ending.cancel()
                return Lost(f"{self._worker or 'its worker'} did not answer when it was called back")
        self._note(followed)
        return followed.ending.result()

    def _note(self, followed: Followed) -> None:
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
            return self._left_behind(Lost(f"the worker {reply.worker} failed"), commit)
        try:
            self._link.outbox.exchange.get(self._link.outbox.ref(self.order.id))
        except Withdrawn:
            return self._left_behind(Lost("its ref has gone from the remote"), commit)
        return parcels.unpack_report(self._context.repo.objects, reply.commit, self._folder)

    def _left_behind(self, lost: Lost, commit: str) -> Report | None:
        """The call may have finished. Anyone who can push could have written its verdict, so that is dropped."""
        context, order, outbox = self._context, self.order, self._link.outbox
        tip = outbox.exchange.tip(outbox.ref(order.id))
        if tip and tip != commit:
            with suppress(Withdrawn):
                outbox.exchange.get(outbox.ref(order.id))
            with suppress(TreadleError):  # it is no report
                report = parcels.unpack_report(context.repo.objects, tip, self._folder)
                context.ledger.journal.add("resumed", f"{lost.why}, but its work had arrived", order.task.id)
                return Report(Outcome(report.outcome.work))
        set_aside(context.ledger, order, lost.why)
        outbox.withdraw([order.id])
        return None

    def _stands(self, outcome: Outcome, commit: str) -> bool:
        """Whether the worker's verdict is the one that this machine's gates were to give."""
        context, order, verdict = self._context, self.order, outcome.verdict
        objects = context.repo.objects
        if self._sent:  # the loop or the task may have been edited since
            then, now = parcels.unpack_order(objects, commit)[0], parcels.outgoing(context.repo.root, order)
            if (then.loop, then.task, then.tick) != (now.loop, now.task, now.tick):
                return False
        if verdict and verdict.tree and order.tick and order.task.file.endswith(".json"):
            # Which of Task Master's lists is ticked depends on a file that only this checkout has.
            ours = ticked(objects, context.source, order.base, order.task.file, [order.task.id])
            return objects.item(ours, order.task.file) == objects.item(verdict.tree, order.task.file)
        return True
