"""The command line: parse, call, print."""

import errno
import gc
import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from treadle.errors import TreadleError

if TYPE_CHECKING:
    from pathlib import Path

_ERROR = 2
_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and give its exit code.

    Never 1 for a failure: to a shell loop around `next`, that would mean "finished".
    """
    folder = None
    try:
        # A stream that was closed would lend its number to the next file that is opened.
        for name in (name for name in ("stdin", "stdout", "stderr") if getattr(sys, name) is None):
            setattr(sys, name, open(os.devnull, "r+", encoding="utf-8"))  # noqa: SIM115
        for stream in (sys.stdout, sys.stderr):
            stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
        gc.disable()  # loading makes no garbage, and looking for some is a tenth of a short command
        words = list(sys.argv[1:] if argv is None else argv)
        if words[:1] == ["__complete"]:  # what a shell's completion script calls; it is no command
            from treadle.cli.completion import complete

            return complete(words[1:])
        from treadle.cli.parser import parse

        arguments = parse(words)
        folder = getattr(arguments, "folder", None)
        if argv is None:  # a process that goes on must still collect what it has dropped
            gc.freeze()
        gc.enable()
        code: int = arguments.handler(arguments)
        sys.stdout.flush()
        return code
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _ERROR
    except Exception as error:
        _explain(error, folder)
        return _ERROR
    finally:
        gc.enable()


def _explain(error: Exception, folder: "Path | None") -> None:
    try:
        from treadle.text import printable

        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            from treadle.process.disk import FIX

            error = TreadleError(f"the disk is full: {error}", FIX)
        if not isinstance(error, TreadleError | OSError) or os.environ.get("TREADLE_DEBUG"):
            import traceback

            traceback.print_exception(error)
            print("treadle: this is a fault in Treadle. Nothing is lost; running it again resumes", file=sys.stderr)
        else:
            print(printable(f"treadle: {_in_the_projects_language(error, folder)}"), file=sys.stderr)
    except Exception:  # with nowhere to print, the exit code must still be right
        pass


def _in_the_projects_language(error: Exception, folder: "Path | None") -> str:
    from treadle.i18n import commonest, speaking
    from treadle.i18n.retelling import retold
    from treadle.project.context import Project

    try:
        project = Project.to_look_at(folder) if folder else None
        languages = [project.open(name).loop.language for name in project.file_loops()] if project else []
    except Exception:  # it may be what the error is about
        languages = []
    with speaking(commonest(languages)):
        return retold(str(error))
