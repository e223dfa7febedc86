"""A sandbox that is started before its command is known, since building one takes longer than many a command.

A shell waits inside it for a script on its descriptor 3. It is used for one command only, and only if it is just the
sandbox that would be built at that moment.
"""

import os
import select
import shlex
import stat
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from treadle.process.sandbox.bubblewrap import hidden_folders, stays_as_parent
from treadle.process.streams import Streams

PATIENCE = 5
_SHELL = ("/bin/sh", "-c", "printf . && . /dev/fd/3")
_MOST_HIDDEN_FOLDERS = 12
_LONGEST_SCRIPT = 2**16  # what a pipe takes without waiting for its reader


def is_worth_starting_ahead(wrapper: Sequence[str]) -> bool:
    """Only bubblewrap takes long enough. Each hidden folder costs a descriptor, of which many workers have few."""
    return stays_as_parent(wrapper) and len(hidden_folders(wrapper)) <= _MOST_HIDDEN_FOLDERS


class WaitingSandbox:
    def __init__(self, wrapper: Sequence[str]) -> None:
        """Get all ready for `argv` to be started. Raises OSError if a path that the wrapper names is gone."""
        self.argv = [*wrapper, *_SHELL]
        self._wrapper = list(wrapper)
        with ExitStack() as stack:
            self.streams = Streams(stack)
            theirs, ours = os.pipe()
            self.streams.theirs.append(theirs)
            self.streams.handed_over.callback(os.close, theirs)
            self._script = stack.enter_context(open(ours, "wb", buffering=0))
            # A new folder could get the number of one that was removed, unless that is still mounted or open.
            for folder in hidden_folders(wrapper):
                stack.callback(os.close, os.open(folder, os.O_PATH))
            self._mounted = {word: _identity(word) for word in wrapper if word.startswith("/")}
            self.close = stack.pop_all().close

    def become(
        self, wrapper: Sequence[str], argv: Sequence[str], cwd: Path, env: Mapping[str, str], mixed: bool
    ) -> bool:
        """Run a command in it, if it fits. `mixed` sends the command's stderr to its stdout."""
        variables = shlex.join(f"{name}={value}" for name, value in {**env, "PWD": str(cwd)}.items())
        script = os.fsencode(
            f"cd {shlex.quote(str(cwd))} && unset OLDPWD && export {variables} && printf . && "
            f"exec {shlex.join(argv)} 3<&- {'2>&1' if mixed else ''}\n"
        )
        can_be_said = len(script) <= _LONGEST_SCRIPT and b"\0" not in script and all(map(str.isidentifier, env))
        try:
            with self._script:
                if not (can_be_said and list(wrapper) == self._wrapper and self._answers(PATIENCE)):
                    return False
                if any(_identity(path) != was for path, was in self._mounted.items()):
                    return False
                self._script.write(script)
        except OSError:
            return False
        return self._answers(None)  # a shell refuses some names of variables, and then ends

    def dismiss(self) -> None:
        """Let it end without a command."""
        self._script.close()

    def _answers(self, seconds: int | None) -> bool:
        poll = select.poll()
        poll.register(self.streams.stdout, select.POLLIN)
        return bool(poll.poll(seconds and seconds * 1000) and os.read(self.streams.stdout, 1))


def _identity(path: str) -> tuple[int, int, int]:
    """A mount stays with a file that has been replaced, and comes off one that has lost its name for a moment."""
    found = os.stat(path)
    return found.st_dev, found.st_ino, 0 if stat.S_ISDIR(found.st_mode) else found.st_ctime_ns
