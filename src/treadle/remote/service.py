"""`treadle worker`: take attempts from a task queue until told to stop."""

import asyncio
import signal
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from typing import Any

import msgspec
from temporalio import activity
from temporalio.api.workflowservice.v1 import GetSystemInfoRequest
from temporalio.client import Client
from temporalio.service import RPCError
from temporalio.worker import Worker

from treadle.errors import TreadleError
from treadle.git.detached import remove
from treadle.git.repo import Repo
from treadle.model.loop import ExecutorSpec
from treadle.process.sandbox import Sandbox
from treadle.process.secrets import Mask
from treadle.process.signals import stop_signals
from treadle.remote import connection
from treadle.remote.exchange import Exchange, Withdrawn
from treadle.remote.job import Job
from treadle.remote.messages import ACTIVITY, Reply, Report, Ticket
from treadle.remote.workplace import logs_of
from treadle.text import one_line

_BEAT = 0.5
_SLOWEST_BEAT = 10.0
_PROBE = 1.0
_LAST_WORDS = 10.0  # how long a worker that must stop waits for the server to take its last replies
_PATIENT = (1.0, 2.0, 5.0, 10.0, 20.0, 0.0)  # a paid call is worth waiting for the remote
_KEPT_DAYS = 30


class Service:
    def __init__(self, repo: Repo, spec: ExecutorSpec, parallel: int, tell: Callable[[str], None]) -> None:
        self._repo = repo
        self._spec = spec
        self._parallel = parallel
        self._tell = tell
        self._exchange = Exchange(repo, spec.remote, _PATIENT)
        self._name = connection.identity()
        self._threads = ThreadPoolExecutor(parallel)
        self._jobs: set[Job] = set()
        self._heard = time.monotonic()  # when the server last answered
        self._closing = asyncio.Event()
        self._at_once = False

    def serve(self) -> None:
        self._repo.require_usable()
        self._exchange.require_reachable("name the coordinator's remote with --remote")
        for folder in logs_of(self._repo).glob("*"):  # of attempts that ended in an error
            if time.time() - folder.stat().st_mtime > _KEPT_DAYS * 86400:
                remove(folder)
        with self._threads:
            asyncio.run(self._serve())

    async def _serve(self) -> None:
        spec = self._spec
        client = await connection.connect(spec.temporal, spec.queue, self._name)
        worker = Worker(
            client,
            task_queue=spec.queue,
            activities=[self._attempt],
            max_concurrent_activities=self._parallel,
            max_heartbeat_throttle_interval=timedelta(seconds=1),  # spending goes out, and `stop` comes in, by these
            graceful_shutdown_timeout=timedelta(days=365),
        )
        for number in stop_signals():
            asyncio.get_running_loop().add_signal_handler(number, self._signalled, number)
        self._tell(f"worker {self._name} is waiting on {spec.temporal}, queue {spec.queue}, {self._parallel} at a time")
        if not (sandbox := Sandbox.choose("auto")).kind:
            self._tell(f"there is no sandbox: {sandbox.why_not}")
        running, probing = asyncio.create_task(worker.run()), asyncio.create_task(self._probe(client))
        try:
            await asyncio.wait([running, asyncio.create_task(self._closing.wait())], return_when="FIRST_COMPLETED")
            if running.done():
                cause = running.exception()
                raise TreadleError(f"the Temporal server has ended this worker: {one_line(str(cause), 300)}")
            closed = asyncio.create_task(worker.shutdown())
            while self._jobs:
                await asyncio.sleep(0.05)
            await asyncio.wait([closed], timeout=_LAST_WORDS)
        finally:
            self._halt_all()
            probing.cancel()

    def _signalled(self, number: int) -> None:
        if number != signal.SIGINT or self._closing.is_set():
            self._halt_all()
        elif self._jobs:
            self._tell("stopping after the current attempts. Press Ctrl-C again to hand them back now")
        self._closing.set()

    def _halt_all(self) -> None:
        self._at_once = True
        for job in self._jobs:
            job.halt.set()

    async def _probe(self, client: Client) -> None:
        """The library keeps a failed heartbeat to itself."""
        away = False
        while True:
            try:
                await client.workflow_service.get_system_info(GetSystemInfoRequest(), timeout=connection.RPC_TIMEOUT)
                self._heard, was_away, away = time.monotonic(), away, False
            except RPCError:
                was_away, away = away, True
            if away != was_away:
                self._tell("the Temporal server does not answer" if away else "the Temporal server is back")
            await asyncio.sleep(_PROBE)

    @activity.defn(name=ACTIVITY)
    async def _attempt(self, given: dict[str, Any]) -> Any:
        ticket = msgspec.convert(given, Ticket)
        job = Job(self._repo, self._exchange, ticket)
        self._jobs.add(job)
        self._heard = time.monotonic()
        try:
            done = asyncio.wrap_future(self._threads.submit(self._run, job, ticket))
            began, sent_at, sent = time.monotonic(), 0.0, None
            while not done.done():
                # Cut off for so long, it has lost the attempt, and no limit of the coordinator's could reach it.
                if self._at_once or time.monotonic() - self._heard > ticket.lost_after:
                    job.halt.set()
                progress, now = job.progress(), time.monotonic()
                if (news := (progress.usage, progress.call_over)) != sent or now - sent_at >= beat_after(
                    now - began, ticket.lost_after
                ):
                    activity.heartbeat(msgspec.to_builtins(progress))
                    sent_at, sent = now, news
                try:
                    await asyncio.wait([done], timeout=_BEAT)
                except asyncio.CancelledError:
                    job.halt.set()
            return msgspec.to_builtins(done.result())
        finally:
            job.halt.set()
            self._jobs.discard(job)

    def _run(self, job: Job, ticket: Ticket) -> Reply:
        subject = f"{ticket.loop}, attempt {ticket.attempt}"
        try:
            order = job.open()
            subject = f"{ticket.loop}/{order.task.id}"
            self._tell(f"{subject}: started as the {order.role}")
            reply, news = Reply(self._name, job.run()), _summary(job.report)
        except Withdrawn:
            news = "refused: the coordinator has withdrawn this attempt"
            reply = Reply(self._name, error="its ref on the remote was moved or deleted", fix="run again")
        except (TreadleError, OSError) as error:
            message, fix = (error.message, error.fix) if isinstance(error, TreadleError) else (str(error), "")
            reply, news = Reply(self._name, error=Mask().text(message)[:20_000], fix=fix), f"error: {error}"
        self._tell(f"{subject}: {news}")
        return reply


def beat_after(age: float, lost_after: float) -> float:
    """Temporal Cloud bills each heartbeat, so they thin out as an attempt goes on. Spending is sent at once."""
    return min(age / 30, lost_after / 4, _SLOWEST_BEAT)


def _summary(report: Report | None) -> str:
    if not report or not report.judged or report.outcome.work.call.ending == "halted":
        return "stopped, and handed back"
    verdict = report.outcome.verdict
    return "sent back: " + (" ".join(filter(None, (verdict.kind, verdict.reason))) if verdict else "nothing to judge")
