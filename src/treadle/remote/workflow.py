"""One workflow for each attempt, with one activity. The coordinator hosts it; workers run only the activity."""

from datetime import timedelta
from typing import Any

import msgspec
from temporalio import workflow
from temporalio.common import RetryPolicy

from treadle.remote.messages import ACTIVITY, WORKFLOW, Ticket


@workflow.defn(name=WORKFLOW, sandboxed=False)
class AttemptWorkflow:
    @workflow.run
    async def run(self, given: dict[str, Any]) -> Any:
        ticket = msgspec.convert(given, Ticket)
        return await workflow.execute_activity(
            ACTIVITY,
            given,
            task_queue=ticket.queue,
            start_to_close_timeout=timedelta(seconds=ticket.expires_after),
            heartbeat_timeout=timedelta(seconds=ticket.lost_after),
            # A second try is a second paid call, which only the ledger may allow.
            retry_policy=RetryPolicy(maximum_attempts=1),
            # A call that is stopped still sends back its files and its cost.
            cancellation_type=workflow.ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
        )
