"""Reaching a Temporal server, with the settings that Temporal's own clients read."""

import asyncio
import os
from datetime import timedelta
from functools import cache

from temporalio.api.enums.v1 import TaskQueueType
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeTaskQueueRequest
from temporalio.client import Client
from temporalio.envconfig import ClientConfig
from temporalio.runtime import LoggingConfig, Runtime, TelemetryConfig
from temporalio.service import RPCError, RPCStatusCode

from treadle.errors import TreadleError
from treadle.process.secrets import Mask
from treadle.text import one_line

RPC_TIMEOUT = timedelta(seconds=5)
_CONNECT_SECONDS = 20
_REFUSALS = (RPCStatusCode.UNAUTHENTICATED, RPCStatusCode.PERMISSION_DENIED, RPCStatusCode.INVALID_ARGUMENT)
_SETTINGS = "TEMPORAL_NAMESPACE, TEMPORAL_API_KEY, TEMPORAL_TLS_* or your temporal.toml profile"


async def connect(address: str, queue: str, identity: str) -> Client:
    try:
        settings = ClientConfig.load_client_connect_config()
    except (RuntimeError, ValueError, OSError) as error:
        why = str(error) if isinstance(error, OSError) else _brief(error)  # a key's path is no secret
        raise TreadleError(f"Temporal's settings cannot be read: {why}", f"correct {_SETTINGS}") from None
    settings["target_host"] = address
    try:
        async with asyncio.timeout(_CONNECT_SECONDS):
            client = await Client.connect(**settings, identity=identity, runtime=_runtime())
            await has_workers(client, queue)  # connecting does not try the namespace
    except (RuntimeError, ValueError, TimeoutError, RPCError) as error:
        message = f"the Temporal server at {address} cannot be used: {_brief(error) or 'it does not answer'}"
        raise TreadleError(message, f"start it, or correct the address (HOST:PORT) or {_SETTINGS}") from None
    return client


async def has_workers(client: Client, queue: str) -> bool:
    """Whether any worker has asked for work in the last few minutes."""
    request = DescribeTaskQueueRequest(
        namespace=client.namespace,
        task_queue=TaskQueue(name=queue),
        task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_ACTIVITY,
    )
    return bool((await client.workflow_service.describe_task_queue(request, timeout=RPC_TIMEOUT)).pollers)


def raise_if_refused(error: RPCError) -> None:
    """Any other failure may pass, and is worth another try."""
    if error.status in _REFUSALS:
        raise TreadleError(f"the Temporal server refuses: {_brief(error)}", f"correct {_SETTINGS}") from None


def identity() -> str:
    return f"{os.getpid()}@{os.uname().nodename}"


def _brief(error: Exception) -> str:
    return one_line(Mask().text(str(error)), 300)


@cache
def _runtime() -> Runtime:
    # Its own log repeats itself several times a second while the server is away.
    logging = LoggingConfig.default if os.environ.get("TREADLE_DEBUG") else None
    return Runtime(telemetry=TelemetryConfig(logging=logging))
