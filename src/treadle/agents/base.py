"""What every agent provides, and the running of one that is a single process."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

from msgspec.structs import replace

from treadle.model.attempt import Call, Trouble, Usage, Window
from treadle.model.loop import AgentSpec, Limits
from treadle.process.output import Lines, Log, Tail
from treadle.process.secrets import Mask
from treadle.process.supervisor import Job, Sink, Supervisor

STREAMING_IDLE = 15 * 60


class Watcher:
    """Whoever follows a call while it runs. As it stands, nobody does."""

    def doing(self, activity: str) -> None: ...

    def spent(self, usage: Usage) -> None:
        """Report the call's usage so far, in total."""

    def filled(self, windows: tuple[Window, ...]) -> None:
        """Report how full the subscription is."""

    def should_stop(self) -> bool:
        return False


@dataclass(frozen=True)
class Request:
    prompt: str
    folder: Path
    result_file: Path
    env: Mapping[str, str]
    read_only: bool
    budget_usd: float | None
    limits: Limits
    sandbox: Sequence[str]  # arguments to put before the command; empty where there is no sandbox
    supervisor: Supervisor
    logs: Path
    mask: Mask
    watcher: Watcher
    web: bool = False  # whether a reader may search and fetch pages
    writable: Callable[[], list[Path]] = list  # caches and the like, for a client with a sandbox of its own


class Agent(Protocol):
    """Made from an AgentSpec."""

    def problem(self, root: Path) -> Trouble | None:
        """Why this agent cannot be started at all, found without starting it."""

    def call(self, request: Request) -> Call: ...


class Reader(ABC):
    """Makes sense of one process's output as it comes."""

    finished = False  # the agent has said its last word
    hopeless = False  # the call cannot succeed, and the client would only go on retrying

    @abstractmethod
    def write(self, chunk: bytes) -> None: ...

    @abstractmethod
    def conclude(self, exit_code: int, stderr: str) -> Call: ...

    def write_stderr(self, chunk: bytes) -> None:
        return

    def ask_to_stop(self) -> bool:
        """Ask the agent to stop. False if it cannot be asked."""
        return False

    def poll(self) -> None:
        """Look at the agent's progress. Called several times a second while it works."""
        return


class Launch(NamedTuple):
    argv: list[str]
    reader: Reader
    env: Mapping[str, str] = {}
    prompt: str | None = None  # where the client would not take the request's as plain text
    stdin: int | None = None  # a descriptor, where the prompt is not simply its input


class ProcessAgent(ABC):
    """An agent that is one process with the prompt on its stdin."""

    default_idle: float | None = None
    afterthought = 0.0  # seconds of silence after which what seemed its last word is taken to be that
    chatter: bytes | None = None  # lines that begin so are read, but would only crowd the log

    def __init__(self, spec: AgentSpec) -> None:
        self.spec = spec

    def problem(self, root: Path) -> Trouble | None:
        return None

    @abstractmethod
    def launch(self, request: Request) -> Launch: ...

    def call(self, request: Request) -> Call:
        return self._supervise(request, self.launch(request))

    def _supervise(self, request: Request, launch: Launch) -> Call:
        argv, reader, env, prompt, stdin = launch
        errors, last_output = Tail(4000), time.monotonic()

        def heard(_: bytes) -> None:
            nonlocal last_output
            last_output = time.monotonic()

        def must_halt() -> bool:
            reader.poll()
            return reader.hopeless or request.watcher.should_stop()

        with (
            Log(request.logs / "output.log", request.mask) as out,
            Log(request.logs / "stderr.log", request.mask) as err,
            _without(self.chatter, out) as logged,
        ):
            job = Job(
                argv,
                request.folder,
                {**request.env, **env},
                request.limits.call_time,
                stdout=_each(logged, reader.write, heard),
                stderr=_each(err.write, errors.write, reader.write_stderr),
                stdin=(prompt or request.prompt).encode(errors="replace") if stdin is None else stdin,
                wrapper=request.sandbox,
                idle=request.limits.idle or self.default_idle,
                halt=must_halt,
                ask_to_stop=reader.ask_to_stop,
                finished=lambda: reader.finished and time.monotonic() - last_output >= self.afterthought,
            )
            ended = request.supervisor.run(job)
        stderr = errors.text().strip()
        call = reader.conclude(ended.exit_code, stderr)
        # Work that was finished, and paid for, just as a limit struck is still judged.
        keeps_ending = ended.ending == "exit" or (reader.finished and not call.error)
        ending = call.ending if keeps_ending else ended.ending
        broke = ending == "idle" or (ending == "exit" and (call.error or (ended.exit_code and not reader.finished)))
        if ended.slept and broke and not call.trouble:
            call = replace(call, trouble=Trouble("outage", "the machine slept during the call, which then broke off"))
        return replace(call, exit_code=ended.exit_code, ending=ending, stderr=stderr)


@contextmanager
def _without(chatter: bytes | None, log: Log) -> Iterator[Sink]:
    if chatter is None:
        yield log.write
        return
    lines = Lines(lambda line: None if line.startswith(chatter) else log.write(line + b"\n"))
    yield lines.write
    lines.flush()


def _each(*sinks: Sink) -> Sink:
    def write(chunk: bytes) -> None:
        for sink in sinks:
            sink(chunk)

    return write
