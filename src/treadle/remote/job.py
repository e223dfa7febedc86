"""One attempt on a worker, from its ticket to its report. It runs on a thread, and knows nothing of Temporal."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec.structs import replace

from treadle import attempt
from treadle.agents import agent_for
from treadle.errors import Halted, TreadleError
from treadle.git.command import GitError
from treadle.git.detached import remove
from treadle.git.repo import Repo
from treadle.model.attempt import Call, Order, Outcome, Usage, Work
from treadle.remote import parcels
from treadle.remote.exchange import Exchange, Withdrawn, ref_of
from treadle.remote.messages import LIVE_LOGS, LOG_TAIL, Progress, Report, Ticket, own_version
from treadle.remote.workplace import Furnished, WorkerSite, logs_of
from treadle.text import listed, one_line
from treadle.workspace import watch
from treadle.workspace.pool import attempt_folder
from treadle.workspace.prepare import prepare
from treadle.workspace.slot import Slot


class Job:
    """Also the call's Watcher."""

    def __init__(self, repo: Repo, exchange: Exchange, ticket: Ticket) -> None:
        self.halt = threading.Event()
        self.report: Report | None = None
        self._repo = repo
        self._exchange = exchange
        self._ticket = ticket
        self._ref = ref_of(ticket.loop, ticket.attempt)
        self._tip = ticket.commit
        self._logs = logs_of(repo) / ticket.attempt
        self._progress = Progress()
        self._warnings: list[str] = []

    def open(self) -> Order:
        ticket = self._ticket
        if ticket.version != own_version():
            # A setting that this version does not know would be dropped, and it might be a gate.
            message = f"it has Treadle {own_version()}, and the coordinator has {ticket.version}"
            raise TreadleError(message, "install the same version on every machine")
        try:
            self._exchange.get(self._ref)
        except Withdrawn:
            fix = "give it the coordinator's remote with --remote, and give each repository a `queue` of its own"
            raise TreadleError(f"the order is not on its remote, {self._exchange.name}", fix) from None
        self._order, self._documents = parcels.unpack_order(self._repo.objects, ticket.commit)
        with suppress(GitError):  # only so that the next fetch leaves out what is here already
            self._repo.set_refs({self._order.loop.kept_ref("fetched"): self._order.base})
        self._site = WorkerSite.of(self._repo, self._order.loop)
        return self._order

    def run(self) -> str:
        """Returns the commit of the report. Raises Withdrawn if the coordinator no longer wants one."""
        order = self._order
        with Slot.take(self._site) as slot:
            work = self._work(slot)
            try:
                # Sent before the gates, so that this machine's death never repeats the call.
                self._send(Report(Outcome(work)))
                if not self.halt.is_set():
                    self._progress = replace(self._progress, activity="running the checks")
                    with suppress(Halted):
                        self._send(Report(attempt.judge(order, work, slot, self.halt.is_set), judged=True))
            except Withdrawn:
                self._tidy()
                raise
        self._tidy()
        return self._tip

    def progress(self) -> Progress:
        return replace(self._progress, tails={name: _tail(self._logs / name) for name in LIVE_LOGS})

    def doing(self, activity: str) -> None:
        if said := one_line(self._site.mask.text(activity[:1000])):
            self._progress = replace(self._progress, activity=said)

    def spent(self, usage: Usage) -> None:
        self._progress = replace(self._progress, usage=usage)

    def should_stop(self) -> bool:
        """The order's own allowance holds even while the coordinator is away."""
        allowed, cost = self._order.budget_usd, self._progress.usage.cost_usd
        return self.halt.is_set() or (allowed is not None and cost is not None and cost >= allowed)

    def _work(self, slot: Slot) -> Work:
        order, place = self._order, Furnished(slot, self._documents)
        assert order.agent
        self.doing("preparing the workspace")
        try:
            prompt = prepare(order, place, self._site, self.halt.is_set)
        except Halted:
            return Work(Call(ending="halted"))
        if trouble := agent_for(order.agent).problem(slot.folder):
            raise TreadleError(trouble.message, trouble.fix)
        if self.halt.is_set():
            return Work(Call(ending="halted"))
        self.doing(f"the {order.role} is at work")
        with self._reporting_changes():
            call = attempt.call(order, prompt, place, slot, self)
        self._progress = replace(self._progress, call_over=True)
        work = attempt.collect(order, call, place, self._site)
        self.spent(work.call.usage)
        return work

    def _send(self, report: Report) -> None:
        self.report = replace(report, warnings=tuple(self._warnings))
        commit = parcels.pack_report(self._repo, self.report, self._logs, self._tip)
        try:
            self._exchange.put(self._ref, commit, after=self._tip)
        except TreadleError as error:
            raise TreadleError(f"{error.message}. Its clone has the work, as {commit[:12]}", error.fix) from None
        self._tip = commit

    def _tidy(self) -> None:
        remove(self._logs)
        if not attempt_folder(self._repo.state, self._order.id).exists():  # else the ref is the coordinator's too
            with suppress(GitError):
                self._repo.set_refs({self._order.kept_ref: None})
        self._site.prune_slots()

    @contextmanager
    def _reporting_changes(self) -> Iterator[None]:
        copies = list(self._site.copy)
        confined = self._site.sandbox.program and not (self._order.agent and self._order.agent.herdr)
        before = None if confined else watch.fingerprint(self._repo, copies)
        yield
        if before and (changed := watch.differences(before, watch.fingerprint(self._repo, copies))):
            self._warnings.append(f"its checkout changed during a call that had no sandbox: {listed(changed)}")


def _tail(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            stream.seek(max(0, stream.seek(0, os.SEEK_END) - LOG_TAIL))
            return stream.read(LOG_TAIL).decode(errors="replace")
    except OSError:
        return ""
