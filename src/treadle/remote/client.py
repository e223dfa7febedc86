"""The coordinator's line to Temporal, for threads: start an attempt, follow it, call it back."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future
from contextlib import suppress
from datetime import timedelta
from types import TracebackType
from typing import Any, NamedTuple, Self, TypeVar

import msgspec
from temporalio.api.enums.v1 import PendingActivityState
from temporalio.client import Client, WorkflowFailureError, WorkflowHandle
from temporalio.common import WorkflowIDReusePolicy
from temporalio.exceptions import ActivityError, ApplicationError, CancelledError, WorkflowAlreadyStartedError
from temporalio.exceptions import TimeoutError as TimedOut
from temporalio.service import RPCError, RPCStatusCode
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

from treadle.errors import TreadleError
from treadle.model.loop import ExecutorSpec
from treadle.remote import connection
from treadle.remote.connection import RPC_TIMEOUT
from treadle.remote.messages import WORKFLOW, Progress, Reply, Ticket
from treadle.remote.workflow import AttemptWorkflow
from treadle.text import one_line

_LOOK = 1.0
_CLOSING = 3.0
T = TypeVar("T")


class LostAttempt(NamedTuple):
    """No reply will come."""

    why: str


class RunningAttempt:
    """What is known of an attempt that is out."""

    def __init__(self) -> None:
        self.ending: Future[Reply | LostAttempt] = Future()
        self.worker = ""
        self.progress: Progress | None = None
        self.recalled = asyncio.Event()
        self.recalled_if_waiting = threading.Event()  # only if no worker has begun it


class TemporalClient:
    def __init__(self, spec: ExecutorSpec, warn: Callable[[str], None]) -> None:
        self._spec = spec
        self._warn = warn
        self._own_queue = f"{spec.queue}.coordinators"
        self._away = False
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._client: Client
        self._host: tuple[Worker, asyncio.Task[None]] | None = None

    def __enter__(self) -> Self:
        self._thread.start()
        try:
            self._submit(self._open()).result()
        except BaseException:
            self.__exit__(None, None, None)
            raise
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self._submit(self._close()).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def follow(self, attempt: str, ticket: Ticket | None) -> RunningAttempt:
        """Follow an attempt. With a ticket, start it first."""
        followed = RunningAttempt()
        followed.ending = self._submit(self._follow(attempt, ticket, followed))
        return followed

    def recall(self, followed: RunningAttempt) -> None:
        """Have its worker stop, and send back what there is."""
        self._loop.call_soon_threadsafe(followed.recalled.set)

    def has_workers(self) -> bool:
        with suppress(RPCError):
            return self._submit(connection.has_workers(self._client, self._spec.queue)).result()
        return True

    def abandon(self, attempt: str) -> bool:
        """Call an attempt off. Its worker stops at the next heartbeat. False if that must be tried another time."""
        handle = self._client.get_workflow_handle(attempt)
        try:
            self._submit(handle.terminate(reason="superseded", rpc_timeout=RPC_TIMEOUT)).result()
        except RPCError as error:
            return error.status == RPCStatusCode.NOT_FOUND
        return True

    def _submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    async def _open(self) -> None:
        self._client = await connection.connect(self._spec.temporal, self._spec.queue, connection.identity())
        # Hosted here, a workflow can be called back, or end, while every worker is dead or busy.
        worker = Worker(
            self._client,
            task_queue=self._own_queue,
            workflows=[AttemptWorkflow],
            workflow_runner=UnsandboxedWorkflowRunner(),
            max_cached_workflows=0,  # or the server would wait for a dead coordinator before it asked the next
            max_concurrent_workflow_tasks=8,
        )
        self._host = worker, asyncio.create_task(worker.run())

    async def _close(self) -> None:
        if self._host:
            await asyncio.wait([asyncio.create_task(self._host[0].shutdown())], timeout=_CLOSING)
        if others := asyncio.all_tasks() - {asyncio.current_task()}:
            for task in others:
                task.cancel()
            await asyncio.wait(others, timeout=1)

    async def _follow(self, attempt: str, ticket: Ticket | None, followed: RunningAttempt) -> Reply | LostAttempt:
        handle = self._client.get_workflow_handle(attempt)
        watching = None
        try:
            if ticket:
                with suppress(WorkflowAlreadyStartedError):  # by a try whose answer never arrived
                    await self._patiently(lambda: self._start(ticket))
            watching = asyncio.create_task(self._watch(handle, followed))
            result = asyncio.create_task(self._patiently(handle.result))
            await asyncio.wait([watching, result], return_when="FIRST_COMPLETED")
            if watching.done():  # only an error ends it
                result.cancel()
                watching.result()
            return msgspec.convert(result.result(), Reply)
        except RPCError:
            return LostAttempt("the Temporal server does not know of it")
        except WorkflowFailureError as failure:
            return _explained(failure.cause, followed)
        finally:
            if watching:
                watching.cancel()

    async def _start(self, ticket: Ticket) -> None:
        await self._client.start_workflow(
            WORKFLOW,
            msgspec.to_builtins(ticket),
            id=ticket.attempt,
            task_queue=self._own_queue,
            id_reuse_policy=WorkflowIDReusePolicy.REJECT_DUPLICATE,
            execution_timeout=timedelta(seconds=ticket.expires_after + 30 * 86400),  # a reply waits for a restart
            task_timeout=timedelta(seconds=5),
            rpc_timeout=RPC_TIMEOUT,
        )

    async def _watch(self, handle: WorkflowHandle[Any, Any], followed: RunningAttempt) -> None:
        """Read the heartbeats, and pass on a recall."""
        assert self._host
        cancelled = False
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(_LOOK):
                    await (asyncio.Event() if cancelled else followed.recalled).wait()
            if self._host[1].done():
                raise TreadleError(
                    f"the Temporal server has ended this run: {one_line(str(self._host[1].exception()))}"
                )
            unless_begun = followed.recalled_if_waiting.is_set()
            described = await self._patiently(lambda: handle.describe(rpc_timeout=RPC_TIMEOUT))
            for pending in described.raw_description.pending_activities:
                if pending.state != PendingActivityState.PENDING_ACTIVITY_STATE_SCHEDULED:
                    followed.worker = pending.last_worker_identity or "a worker"
                for beat in await self._client.data_converter.decode(pending.heartbeat_details.payloads):
                    followed.progress = msgspec.convert(beat, Progress)
            if not cancelled and (followed.recalled.is_set() or (unless_begun and not followed.worker)):
                cancelled = True
                with suppress(RPCError):  # it has just ended
                    await self._patiently(lambda: handle.cancel(rpc_timeout=RPC_TIMEOUT))

    async def _patiently(self, ask: Callable[[], Awaitable[T]]) -> T:
        """Outlasts a server's absence. The only RPCError that it raises is "not found"."""
        while True:
            try:
                answer = await ask()
            except RPCError as error:
                if error.status == RPCStatusCode.NOT_FOUND:
                    raise
                connection.raise_if_refused(error)
                if not self._away:
                    self._away = True
                    self._warn(f"the Temporal server at {self._spec.temporal} does not answer; the run waits for it")
                await asyncio.sleep(_LOOK / 2)
            else:
                self._away = False
                return answer


def _explained(cause: BaseException, followed: RunningAttempt) -> Reply | LostAttempt:
    worker = followed.worker or "its worker"
    if isinstance(cause, ActivityError):
        worker, cause = cause.identity or worker, cause.cause or cause
    if isinstance(cause, ApplicationError):
        return Reply(worker, error=f"a fault in Treadle: {cause}", fix="its output has the traceback")
    if isinstance(cause, TimedOut):
        for beat in cause.last_heartbeat_details:
            followed.progress = msgspec.convert(beat, Progress)
        return LostAttempt(f"nothing more was heard from {worker}")
    return LostAttempt(
        "it was called back" if isinstance(cause, CancelledError) else "it was ended on the Temporal server"
    )
