"""Short, trusted programs such as git. Agents and checks go through the supervisor instead."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import NamedTuple

from treadle.errors import Halted, TreadleError
from treadle.process.clock import Stopwatch

_POLL = 0.5


class Finished(NamedTuple):
    exit_code: int
    stdout: bytes
    stderr: bytes


class _Process(subprocess.Popen[bytes]):
    def wait(self, timeout: float | None = None) -> int:
        # With a timeout, the library sleeps a millisecond between looks: half the life of a quick git.
        for _ in range(40):
            if self.poll() is not None:
                break
            time.sleep(0.00002)
        return super().wait(timeout)


def never() -> bool:
    """A `halt` for work that nothing stops."""
    return False


def shell(command: str) -> list[str]:
    return ["/bin/sh", "-c", command]


def run_tool(
    argv: Sequence[str],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    timeout: float = 600,
    holding: Sequence[int] = (),
    halt: Callable[[], bool] | None = None,
) -> Finished:
    """Run to the end. `holding` are locks that stay taken while the tool lives, even if this process dies.

    `halt` is for a tool that may wait for a person: once it is true, the tool is ended and Halted is raised.
    """
    # A file, since input in a pipe that a short wait has cut off would never be sent.
    with tempfile.TemporaryFile() if stdin else nullcontext() as given:
        if given:
            given.write(stdin)
            given.seek(0)
        try:
            # Its own session keeps a Ctrl-C from cutting it off half-way through a write.
            process = _Process(
                argv,
                cwd=cwd,
                env=env,
                stdin=given or subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
                pass_fds=holding,
            )
        except OSError as error:
            raise TreadleError(f"cannot start {argv[0]}: {error}", "install it, or put it on PATH") from None
    stopwatch = Stopwatch()
    while True:
        try:
            stdout, stderr = process.communicate(timeout=min(_POLL, timeout))
            return Finished(process.returncode, stdout, stderr)
        except subprocess.TimeoutExpired:
            is_late = stopwatch.read() >= timeout
        if is_late or (halt and halt()):
            break
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    if is_late:
        raise TreadleError(f"`{' '.join(argv[:6])}` did not finish within {timeout:.0f} seconds")
    raise Halted
