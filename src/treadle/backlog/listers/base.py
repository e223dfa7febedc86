"""What every lister provides, and running a source's command."""

from collections.abc import Callable, Mapping
from contextlib import closing
from typing import NamedTuple, Protocol

from treadle.errors import Halted, TreadleError
from treadle.project.context import Context
from treadle.project.slots import Slots
from treadle.text import MAX_FILE_BYTES, excerpt, one_line

_KEPT_ERRORS = 2**16


class RunView(Protocol):
    """What a lister may use of the run that asks it."""

    here: bool
    previewing: bool
    slots: Slots
    halt: Callable[[], bool]

    def tip(self) -> str: ...


class Lister:
    """`list_cheaply` and `refresh` return warnings. `list_cheaply` runs no command."""

    def __init__(self, context: Context) -> None:
        self.context = context

    def list_cheaply(self, *, to_run: bool) -> list[str]:
        """Bring the ledger up to date for a command that may only be looking."""
        context = self.context
        if to_run or (context.project.has_ledger and context.ledger.runs.latest()):
            return []
        return [f"the tasks of `{context.loop.name}` come from a command, which only `run` and `next` call"]

    def open_round(self) -> None:
        """Get ready for a new run."""

    def refresh(self, run: RunView) -> list[str]:
        """Bring the tasks up to date, before each choice of a run."""
        return []

    def has_more(self, run: RunView) -> bool:
        """Tell, when nothing is left to do, whether there may be more after the next `refresh`."""
        return False

    def concluded(self) -> None:
        """Note that an attempt has been recorded."""


class CommandOutput(NamedTuple):
    exit_code: int
    stdout: bytes
    stderr: str


def ask(
    context: Context, command: str, halt: Callable[[], bool], variables: Mapping[str, str] = {}, stdin: bytes = b""
) -> CommandOutput:
    """Run one of the source's commands in the user's checkout, within `limits.check_time`."""
    from treadle.process.output import Tail
    from treadle.process.secrets import child_environment
    from treadle.process.supervisor import Job, Supervisor
    from treadle.process.tool import shell

    loop, root = context.loop, context.repo.root
    stdout, stderr = Tail(MAX_FILE_BYTES), Tail(_KEPT_ERRORS)
    environment = child_environment(loop)
    job = Job(
        *(shell(command), root, environment | {"PWD": str(root), **variables}, loop.limits.check_time),
        *(stdout.write, stderr.write, stdin),
        halt=lambda: halt() or stdout.total > MAX_FILE_BYTES,
    )
    with closing(Supervisor()) as supervisor:
        ended = supervisor.run(job)
    said = CommandOutput(ended.exit_code, stdout.value(), context.pool.mask.text(stderr.text()))
    if stdout.total > MAX_FILE_BYTES:
        raise failed(context, command, f"printed more than {MAX_FILE_BYTES // 2**20} MB", "", "have it print less")
    if ended.ending == "halted":
        raise Halted
    if ended.ending != "exit":
        raise failed(context, command, "ran out of time", said.stderr, "fix it, or raise `limits.check_time`")
    return said


def failed(context: Context, command: str, problem: str, output: str, fix: str) -> TreadleError:
    return context.loop.error("tasks", f"`{one_line(command)}` {problem}\n{excerpt(output, 2000)}".strip(), fix)
