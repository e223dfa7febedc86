"""Running agents and checks: each has a deadline, and no descendant outlives it."""

import json
import os
import selectors
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from treadle.errors import TreadleError
from treadle.model.attempt import Ending
from treadle.process import warden
from treadle.process.ahead import PATIENCE, WaitingSandbox, is_worth_starting_ahead
from treadle.process.clock import Stopwatch
from treadle.process.sandbox.bubblewrap import stays_as_parent
from treadle.process.streams import Streams
from treadle.process.tool import never

Sink = Callable[[bytes], None]

# SIGINT comes first because only then does Claude Code report its cost.
_ESCALATION = ((signal.SIGINT, 3.0), (signal.SIGTERM, 1.5), (signal.SIGKILL, 10.0))
_LINGER = 3.0
_POLL = 0.1
_MOST_REMEMBERED = 20
CANNOT_START = 127


@dataclass(frozen=True)
class Job:
    argv: Sequence[str]
    cwd: Path
    env: Mapping[str, str]
    timeout: float
    stdout: Sink
    stderr: Sink | None = None  # None: mixed into stdout
    stdin: bytes | int = b""  # or a descriptor, for a job that is spoken to while it runs
    wrapper: Sequence[str] = ()  # the sandbox's own arguments
    idle: float | None = None
    halt: Callable[[], bool] = never
    finished: Callable[[], bool] = never  # it has said its last word, and gets only a short time to exit
    ask_to_stop: Callable[[], bool] = never  # tried before any signal; true if it could be asked


def with_copy_of_stdout(job: Job, copy: Sink) -> Job:
    """Give a job whose stdout, without its stderr, also goes to `copy`."""

    def both(chunk: bytes) -> None:
        job.stdout(chunk)
        copy(chunk)

    return replace(job, stdout=both, stderr=job.stderr or job.stdout)


class Ended(NamedTuple):
    exit_code: int
    ending: Ending
    seconds: float
    slept: bool = False  # the machine did meanwhile, which breaks connections and the job's own deadlines


class Supervisor:
    """Runs one job at a time through a warden, which is started when first needed."""

    def __init__(self, holding: Sequence[int] = ()) -> None:
        self._holding = holding
        self._marker = os.urandom(8).hex()
        self._warden: tuple[subprocess.Popen[bytes], socket.socket] | None = None
        self._waiting: WaitingSandbox | None = None
        self._last: tuple[str, ...] = ()
        self._came_after: dict[tuple[str, ...], tuple[str, ...]] = {}  # by a job's sandbox, that of the next job

    def run(self, job: Job) -> Ended:
        stopwatch = Stopwatch()
        try:
            with ExitStack() as stack:
                streams = self._start_in_waiting_sandbox(job, stack) or self._start(job, stack)
                exit_code, ending = self._watch(job, streams, stopwatch)
            ended = Ended(exit_code, ending, stopwatch.read(), stopwatch.has_slept)
            self._get_ready_after(tuple(job.wrapper))
        except ConnectionError:
            self.close()
            warden.signal_marked(self._marker, signal.SIGKILL)
            raise TreadleError("the process that supervises agents and checks was killed", "run again") from None
        except BaseException:
            self.close()
            raise
        return ended

    def close(self) -> None:
        if self._waiting:
            self._waiting.close()
            self._waiting = None
        if self._warden:
            process, channel = self._warden
            self._warden = None
            channel.close()
            with suppress(subprocess.TimeoutExpired):
                process.wait(10)

    def _start(self, job: Job, stack: ExitStack) -> Streams:
        streams = Streams(stack)
        if isinstance(job.stdin, bytes):
            streams.give(job.stdin)
        else:
            streams.theirs[0] = job.stdin
        if not job.stderr:
            streams.theirs[2] = streams.theirs[1]
        argv = [*job.wrapper, *job.argv]
        argv[0] = shutil.which(argv[0], path=job.env.get("PATH")) or argv[0]
        self._send(argv, job.cwd, job.env, streams, wrapped=stays_as_parent(job.wrapper))
        return streams

    def _start_in_waiting_sandbox(self, job: Job, stack: ExitStack) -> Streams | None:
        waiting, self._waiting = self._waiting, None
        if not waiting:
            return None
        stack.callback(waiting.close)
        if isinstance(job.stdin, bytes):
            waiting.streams.give(job.stdin)
            if waiting.become(job.wrapper, job.argv, job.cwd, job.env, mixed=not job.stderr):
                return waiting.streams
        waiting.dismiss()
        self._watch(Job(waiting.argv, job.cwd, {}, PATIENCE, lambda _: None), waiting.streams, Stopwatch())
        return None

    def _get_ready_after(self, wrapper: tuple[str, ...]) -> None:
        """Start the sandbox that followed this one the last time."""
        if len(self._came_after) > _MOST_REMEMBERED:
            self._came_after.clear()
        self._came_after[self._last], self._last = wrapper, wrapper
        if not is_worth_starting_ahead(expected := self._came_after.get(wrapper, wrapper)):
            return
        try:
            self._waiting = WaitingSandbox(expected)
        except OSError:
            return
        self._send(self._waiting.argv, Path("/"), {}, self._waiting.streams, wrapped=True)

    def _send(self, argv: Sequence[str], cwd: Path, env: Mapping[str, str], streams: Streams, *, wrapped: bool) -> None:
        with streams.handed_over:
            socket.send_fds(self._channel(), [b"\0"], streams.theirs)
        body = json.dumps({"argv": argv, "cwd": str(cwd), "env": dict(env), "wrapped": wrapped}).encode()
        self._channel().sendall(b"%10d" % len(body) + body)

    def _watch(self, job: Job, streams: Streams, stopwatch: Stopwatch) -> tuple[int, Ending]:
        with selectors.DefaultSelector() as selector:
            selector.register(streams.stdout, selectors.EVENT_READ, job.stdout)
            selector.register(streams.stderr, selectors.EVENT_READ, job.stderr or job.stdout)
            selector.register(self._channel(), selectors.EVENT_READ)
            return _Watch(job, self._channel(), selector, stopwatch).until_ended()

    def _channel(self) -> socket.socket:
        if not self._warden:
            ours, theirs = socket.socketpair()
            with theirs:
                inherited = [theirs.fileno(), *self._holding]
                process = subprocess.Popen(
                    [sys.executable, "-P", warden.__file__, self._marker, *map(str, inherited)],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    pass_fds=inherited,
                    start_new_session=True,
                )
            self._warden = process, ours
        return self._warden[1]


class _Watch:
    """Pumps one job's output and stops the job when its time is up."""

    def __init__(self, job: Job, channel: socket.socket, selector: selectors.BaseSelector, time: Stopwatch) -> None:
        self._job = job
        self._channel = channel
        self._selector = selector
        self._now = time.read
        self._started = self._last_output = self._now()
        self._finished_at: float | None = None
        self._ending: Ending | None = None
        self._escalation = iter(_ESCALATION)
        self._next_signal = 0.0

    def until_ended(self) -> tuple[int, Ending]:
        while not self._pump(_POLL):
            now = self._now()
            if not self._ending:
                self._ending = self._overdue(now)
                if self._ending and self._job.ask_to_stop():
                    self._next_signal = now + _LINGER
            if self._ending and now >= self._next_signal:
                number, grace = next(self._escalation, (None, 0.0))
                if number is None:
                    raise TreadleError(f"`{self._job.argv[-1]:.80}` left a process that cannot be killed")
                self._channel.sendall(bytes([number]))
                self._next_signal = now + grace
        message = self._channel.recv(2**16)
        if not message:
            raise ConnectionError
        self._selector.unregister(self._channel)
        self._drain()
        reply = json.loads(message)
        if "error" in reply:
            (self._job.stderr or self._job.stdout)(f"cannot start: {reply['error']}\n".encode())
        return reply.get("exit_code", CANNOT_START), self._ending or "exit"

    def _overdue(self, now: float) -> Ending | None:
        job = self._job
        if job.finished():
            self._finished_at = self._finished_at or now
            return "exit" if now - self._finished_at > _LINGER else None
        self._finished_at = None
        if job.halt():
            return "halted"
        if now - self._started > job.timeout:
            return "timeout"
        return "idle" if job.idle and now - self._last_output > job.idle else None

    def _pump(self, wait: float) -> bool:
        """Pass on what output there is. True once the warden has replied."""
        replied = False
        for key, _ in self._selector.select(wait):
            if key.fileobj is self._channel:
                replied = True
            elif chunk := os.read(key.fd, 2**18):
                self._last_output = self._now()
                key.data(chunk)
            else:
                self._selector.unregister(key.fileobj)
        return replied

    def _drain(self) -> None:
        # Bounded, in case something beyond the warden's reach holds the pipe.
        deadline = time.monotonic() + 1
        while self._selector.select(0) and time.monotonic() < deadline:
            self._pump(0)
