"""One attempt on a worker, from its ticket to its report. It runs on a thread, and knows nothing of Temporal."""

import threading
from contextlib import suppress

from msgspec.structs import replace

from treadle.agents import agent_for
from treadle.agents.base import Watcher
from treadle.attempt import perform
from treadle.errors import Halted, TreadleError
from treadle.git.command import GitError
from treadle.git.detached import remove
from treadle.git.repo import Repo
from treadle.model.attempt import Call, Order, Outcome, Usage, Work
from treadle.process.output import latest_of
from treadle.remote import packing
from treadle.remote.exchange import Exchange, Withdrawn, ref_of
from treadle.remote.messages import LIVE_LOGS, LOG_TAIL, Progress, Report, Ticket, own_version
from treadle.remote.workplace import SlotWithDocuments, WorkerPool, logs_of
from treadle.text import one_line
from treadle.workspace.pool import attempt_folder
from treadle.workspace.prepare import prepare
from treadle.workspace.slot import Slot


class Job(Watcher):
    """Runs one order, and records its activity and spending for the heartbeat."""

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
        self._order, self._documents = packing.unpack_order(self._repo.objects, ticket.commit)
        with suppress(GitError):  # only so that the next fetch leaves out what is here already
            self._repo.set_refs({self._order.loop.kept_ref("fetched"): self._order.base})
        self._pool = WorkerPool.of(self._repo, self._order.loop)
        return self._order

    def run(self) -> str:
        """Do the attempt. Returns the commit of the report. Raises Withdrawn if the coordinator no longer wants one."""
        order = self._order
        with Slot.take(self._pool) as slot:
            work = self._work(slot)
            try:
                # Sent before the gates, so that this machine's death never repeats the call.
                self._send(Report(Outcome(work)))
                if not self.halt.is_set():
                    self._progress = replace(self._progress, activity="running the checks")
                    with suppress(Halted):
                        self._send(Report(perform.judge(order, work, slot, self.halt.is_set), judged=True))
            except Withdrawn:
                self._tidy()
                raise
        self._tidy()
        return self._tip

    def progress(self) -> Progress:
        return replace(self._progress, tails={name: latest_of(self._logs / name, LOG_TAIL) for name in LIVE_LOGS})

    def doing(self, activity: str) -> None:
        if said := one_line(self._pool.mask.text(activity[:1000])):
            self._progress = replace(self._progress, activity=said)

    def spent(self, usage: Usage) -> None:
        self._progress = replace(self._progress, usage=usage)

    def should_stop(self) -> bool:
        """Whether the attempt is to end now. The order's own allowance holds even while the coordinator is away."""
        allowed, cost = self._order.budget_usd, self._progress.usage.cost_usd
        return self.halt.is_set() or (allowed is not None and cost is not None and cost >= allowed)

    def _work(self, slot: Slot) -> Work:
        order, place = self._order, SlotWithDocuments(slot, self._documents)
        assert order.agent
        self.doing("preparing the workspace")
        try:
            prompt = prepare(order, place, self._pool, self.halt.is_set)
        except Halted:
            return Work(Call(ending="halted"))
        if trouble := agent_for(order.agent).problem(slot.folder):
            raise TreadleError(trouble.message, trouble.fix)
        if self.halt.is_set():
            return Work(Call(ending="halted"))
        work = perform.run_agent(order, prompt, place, slot, self, self._warnings.append)
        self._progress = replace(self._progress, call_over=True)
        self.spent(work.call.usage)
        return work

    def _send(self, report: Report) -> None:
        self.report = replace(report, warnings=tuple(self._warnings))
        commit = packing.pack_report(self._repo, self.report, self._logs, self._tip)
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
        self._pool.prune_slots()
