"""Any shell command as an agent."""

import os
import re
import shlex
import shutil
from pathlib import Path

from treadle.agents.base import Launch, ProcessAgent, Reader, Request, Watcher
from treadle.errors import nearest
from treadle.model.attempt import Call, Trouble
from treadle.process.output import Tail
from treadle.process.tool import run_tool, shell
from treadle.text import one_line, words_of

_KEPT_OUTPUT = 6 * 2**20
_NOT_RUNNABLE = (126, 127)


class Command(ProcessAgent):
    def problem(self, root: Path) -> Trouble | None:
        from treadle.agents import CLIENTS

        syntax = run_tool(["/bin/sh", "-n", "-c", self._command()], timeout=20)
        if syntax.exit_code:
            reason = one_line(syntax.stderr.decode(errors="replace"))
            return Trouble("setup", f"the agent is not a valid shell command: {reason}", "correct `agent`")
        program = self._program()
        if not program or shutil.which(os.path.join(root, program) if "/" in program else program):
            return None
        if "/" not in program and not run_tool(["/bin/sh", "-c", 'command -v "$1"', "sh", program]).exit_code:
            return None  # part of the shell
        fix = f"{nearest(program, list(CLIENTS))}Install it and make it executable, or correct `agent`"
        return Trouble("setup", f"the agent `{program}` cannot be found", fix)

    def launch(self, request: Request) -> Launch:
        model = {"TREADLE_MODEL": self.spec.model} if self.spec.model else {}
        return Launch(shell(self._command()), _Output(request.watcher, self.spec.command), model)

    def _command(self) -> str:
        return " ".join([self.spec.command, *map(shlex.quote, self.spec.args)])

    def _program(self) -> str | None:
        """The first word, where it is plain enough to look up."""
        words = words_of(self.spec.command)
        if not words or not re.fullmatch(r"[\w./~+ -]+", words[0]) or words[1:2] in (["()"], ["("]):
            return None
        return os.path.expanduser(words[0])


class _Output(Reader):
    def __init__(self, watcher: Watcher, command: str) -> None:
        self._watcher = watcher
        self._command = command
        self._tail = Tail(_KEPT_OUTPUT)

    def write(self, chunk: bytes) -> None:
        self._tail.write(chunk)
        if last := chunk[-400:].strip().rpartition(b"\n")[2]:
            self._watcher.doing(last.decode(errors="replace"))

    def conclude(self, exit_code: int, stderr: str) -> Call:
        # Only the command's own first words: a script that meets a missing tool later has failed at its task.
        missing = [word for word in words_of(self._command)[:2] if f"{word}:" in stderr or f"'{word}'" in stderr]
        if exit_code in _NOT_RUNNABLE and missing and not self._tail.total and stderr.count("\n") == 0:
            fix = "the agent runs in a fresh checkout: commit its script, name it in `copy`, or give its full path"
            return Call(trouble=Trouble("setup", f"the agent cannot be started: {one_line(stderr)}", fix))
        return Call(self._tail.text())
