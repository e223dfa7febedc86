"""Telling a person what needs them (`notify`), and telling an outside monitor that the loop lives (`ping`).

A failure to deliver is a warning in the log, never an error of the run.
"""

from treadle.alerts import compose, outbox, ping
from treadle.alerts.urls import require_valid, unset_variables
from treadle.backlog.reporting import report_changes
from treadle.i18n import speaking
from treadle.model import stops
from treadle.project.context import Context

__all__ = ["announce", "ping", "require_valid", "run_started", "unset_variables"]


def run_started(context: Context) -> None:
    compose.start_listening(context)
    for name in unset_variables(context.loop):
        context.ledger.journal.add("warning", f"${{{name}}} is not set, so what is sent there reaches nobody")
    ping.send(context, "start")


def announce(context: Context, stopped: str | None) -> None:
    """Send what has happened since the last call. `stopped` is why the run has just ended, or None during it."""
    report_changes(context, insist=stopped is not None)
    if stopped:
        failed = stops.of(stopped).kind == "failure" or stopped == "interrupted"  # as a monitor should see it
        ping.send(context, "fail" if failed else "success", f"stopped: {stopped}")
    if context.loop.notify:
        with context.ledger.transaction(), speaking(context.loop.language):
            outbox.put(context, compose.gather(context, stopped))
        outbox.deliver(context, insist=stopped is not None)
