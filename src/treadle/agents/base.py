"""What every agent provides, and the running of one that is a single process."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

from msgspec.structs import replace

from treadle.model.attempt import Call, Trouble, Usage
from treadle.model.loop import AgentSpec, Limits
from treadle.process.output import Log, Tail
from treadle.process.secrets import Mask
from treadle.process.supervisor import Job, Supervisor

STREAMING_IDLE = 15 * 60


class Watcher(Protocol):
    """Whoever follows a call while it runs."""

    def doing(self, activity: str) -> None: ...

    def spent(self, usage: Usage) -> None:
        """The call's usage so far, in total."""

    def should_stop(self) -> bool: ...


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


class Agent(Protocol):
    """Made from an AgentSpec."""

    def problem(self, root: Path) -> Trouble | None:
        """Why this agent cannot be started at all, found without starting it."""

    def call(self, request: Request) -> Call: ...


class Reader(Protocol):
    """Makes sense of one process's output as it comes."""

    @property
    def finished(self) -> bool:
        """The agent has said its last word."""

    @property
    def hopeless(self) -> bool:
        """The call cannot succeed, and the client would only go on retrying."""

    def write(self, chunk: bytes) -> None: ...

    def conclude(self, exit_code: int, stderr: str) -> Call: ...


class Launch(NamedTuple):
    argv: list[str]
    reader: Reader
    env: Mapping[str, str] = {}


class ProcessAgent(ABC):
    """An agent that is one process with the prompt on its stdin."""

    default_idle: float | None = None

    def __init__(self, spec: AgentSpec) -> None:
        self.spec = spec

    @abstractmethod
    def launch(self, request: Request) -> Launch: ...

    def call(self, request: Request) -> Call:
        argv, reader, env = self.launch(request)
        errors = Tail(4000)
        with (
            Log(request.logs / "output.log", request.mask) as out,
            Log(request.logs / "stderr.log", request.mask) as err,
        ):
            job = Job(
                argv,
                request.folder,
                {**request.env, **env},
                request.limits.call_time,
                stdout=_both(out.write, reader.write),
                stderr=_both(err.write, errors.write),
                stdin=request.prompt.encode(errors="replace"),
                wrapper=request.sandbox,
                idle=request.limits.idle or self.default_idle,
                halt=lambda: reader.hopeless or request.watcher.should_stop(),
                finished=lambda: reader.finished,
            )
            ended = request.supervisor.run(job)
        call = reader.conclude(ended.exit_code, errors.text().strip())
        return replace(call, exit_code=ended.exit_code, ending=ended.ending, stderr=errors.text().strip())


def _both(first: Callable[[bytes], None], second: Callable[[bytes], None]) -> Callable[[bytes], None]:
    def write(chunk: bytes) -> None:
        first(chunk)
        second(chunk)

    return write
