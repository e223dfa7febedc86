"""Running git so that hooks, monitors and the caller's environment cannot interfere."""

import os
import shutil
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from treadle.errors import TreadleError
from treadle.process import disk
from treadle.process.conversation import Conversation
from treadle.process.secrets import own_environment
from treadle.process.tool import Finished, run_tool
from treadle.text import one_line

_QUIET = (
    *("-c", "core.hooksPath=/dev/null"),
    *("-c", "core.fsmonitor=false"),
    *("-c", "core.quotePath=false"),
    *("-c", "submodule.recurse=false"),
    *("-c", "maintenance.auto=false"),
    *("-c", "gc.auto=0"),
    *("-c", "merge.conflictStyle=diff3"),
    *("-c", "log.showSignature=false"),
)


class GitError(TreadleError):
    pass


@dataclass(frozen=True)
class Git:
    cwd: Path
    env: Mapping[str, str]
    holding: tuple[int, ...] = ()
    halt: Callable[[], bool] | None = None

    @classmethod
    def at(cls, folder: Path) -> "Git":
        fixed = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "LANGUAGE": "en"}
        return cls(folder, own_environment() | fixed)

    def with_env(self, **variables: str) -> "Git":
        return replace(self, env={**self.env, **variables})

    def try_run(self, *args: str, stdin: bytes = b"") -> Finished:
        argv = [_program(), *_QUIET, *args]
        return run_tool(argv, cwd=self.cwd, env=self.env, stdin=stdin, holding=self.holding, halt=self.halt)

    def conversation(self, *args: str) -> Conversation:
        return Conversation([_program(), *_QUIET, *args], self.cwd, {**self.env, "GIT_FLUSH": "1"})

    def run(self, *args: str, stdin: bytes = b"") -> bytes:
        finished = self.try_run(*args, stdin=stdin)
        if finished.exit_code:
            store = Path(self.env.get("GIT_OBJECT_DIRECTORY", self.cwd))
            disk.require_room(finished.stderr.decode(errors="replace"), self.cwd, store)
            raise failure(args[0], finished)
        return finished.stdout

    def text(self, *args: str, stdin: bytes = b"") -> str:
        return os.fsdecode(self.run(*args, stdin=stdin)).rstrip("\n")

    def maybe(self, *args: str) -> str | None:
        """The output of a question that git answers with exit 1 for "no"."""
        finished = self.try_run(*args)
        if finished.exit_code not in (0, 1):
            raise failure(args[0], finished)
        return None if finished.exit_code else os.fsdecode(finished.stdout).rstrip("\n")

    def records(self, *args: str) -> list[str]:
        """The output of a command that was given -z."""
        return os.fsdecode(self.run(*args)).split("\0")[:-1]


def failure(command: str, finished: Finished) -> GitError:
    return GitError(f"git {command} failed: {one_line(finished.stderr.decode(errors='replace'), 600)}")


def literally(paths: Iterable[str]) -> list[str]:
    """Name paths to git so that nothing in them is a wildcard."""
    return [f":(literal){path}" for path in paths]


def nul_separated(paths: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


@cache
def _program() -> str:
    return shutil.which("git") or "git"
