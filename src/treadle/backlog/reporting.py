"""Telling a command source of each change of a task's state: once, and in order."""

import sys
from pathlib import Path

import msgspec

from treadle.errors import TreadleError
from treadle.ledger.facts import Fact
from treadle.ledger.state_changes import StateChange
from treadle.process.lock import Lock
from treadle.project.context import Context
from treadle.text import excerpt, one_line, tail_of

_RETRY_AFTER = 60.0
_LONGEST = 120.0  # a run chooses no task meanwhile


class _Problem(msgspec.Struct, frozen=True):
    at: float
    text: str


def listen(context: Context) -> None:
    """Have the ledger keep changes from now on, or no longer."""
    if context.ledger.facts.has(Fact.REPORTING) != (wanted := bool(_command_of(context))):
        context.ledger.facts.set(Fact.REPORTING, wanted or None)


def report_changes(context: Context, *, insist: bool = True) -> None:
    """Send the changes that wait. One that fails holds up those behind it, and no work.

    Without `insist`, a failure is tried again only after a minute.
    """
    command, ledger = _command_of(context), context.ledger
    if not command or context.project.is_scratch or not ledger.state_changes.oldest():
        return
    earlier = ledger.facts.get(Fact.REPORT_PROBLEM, _Problem)
    if earlier and not insist and 0 <= context.clock.now() - earlier.at < _RETRY_AFTER:
        return
    # A command that a killed run has left going keeps the lock until its receipt is written.
    file = context.project.state / "locks" / f"{context.loop.name}.report"
    if not (lock := Lock.try_take(file, patience=_LONGEST if insist else 0)):
        return
    with lock:
        problem = ""
        while not problem and (change := ledger.state_changes.oldest()):
            if not (problem := _send(context, command, change, lock, file.with_name(f"{file.name}ed"))):
                ledger.state_changes.drop(change)
        ledger.facts.set(Fact.REPORT_PROBLEM, _Problem(context.clock.now(), problem) if problem else None)
        if problem and (insist or not earlier or earlier.text != problem):
            ledger.journal.add("warning", f"`report` has failed, and its changes are kept for another try: {problem}")


def _command_of(context: Context) -> str:
    if "report" not in context.loop.source_keys:
        return ""
    from treadle.sources.sweeps.kinds import Command

    return context.source.report if isinstance(context.source, Command) else ""


def _send(context: Context, command: str, change: StateChange, lock: Lock, receipt_file: Path) -> str:
    """Run the command for one change, unless its receipt is there. Returns what went wrong."""
    from treadle.process import receipt
    from treadle.process.secrets import child_environment
    from treadle.process.tool import run_tool

    if tail_of(receipt_file, 100) == change.key:
        return ""
    root, seconds = context.repo.root, min(context.loop.limits.check_time, _LONGEST)
    argv = [sys.executable, "-I", receipt.__file__, str(receipt_file), change.key, str(seconds), command]
    env = child_environment(context.loop) | {"PWD": str(root), "TREADLE_CHANGE": change.key}
    try:
        ended = run_tool(argv, cwd=root, env=env, stdin=f"{change.json}\n".encode(), holding=[lock.descriptor])
    except TreadleError as error:
        return error.message
    said = excerpt(context.pool.mask.text((ended.stdout + ended.stderr).decode(errors="replace")), 1000)
    return f"`{one_line(command)}` exited {ended.exit_code}\n{said}".strip() if ended.exit_code else ""
