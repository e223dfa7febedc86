"""The input and the two outputs of a command that the warden starts."""

import os
import tempfile
from contextlib import ExitStack


class Streams:
    """`theirs` are the descriptors for the command, which `handed_over` closes here. `stack` closes all."""

    def __init__(self, stack: ExitStack) -> None:
        # A file, not a pipe: the command may read all of it or none, and nobody blocks.
        self._stdin = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self.handed_over = stack.enter_context(ExitStack())
        self.theirs = [self._stdin.fileno()]
        self.stdout, self.stderr = self._output(stack), self._output(stack)

    def give(self, stdin: bytes) -> None:
        self._stdin.write(stdin)
        self._stdin.seek(0)

    def _output(self, stack: ExitStack) -> int:
        read_end, write_end = os.pipe()
        stack.callback(os.close, read_end)
        self.handed_over.callback(os.close, write_end)
        self.theirs.append(write_end)
        return read_end
