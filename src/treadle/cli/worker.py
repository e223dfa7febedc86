"""`worker`."""

import time
from argparse import Namespace
from contextlib import suppress

from treadle.cli.output import say
from treadle.cli.parser import command, option
from treadle.errors import TreadleError
from treadle.project.context import Project
from treadle.remote import require_temporal
from treadle.remote.settings import served

_MOST = 128


@command(
    option("loop", nargs="?", metavar="LOOP", help="whose `executor` to serve, where the loops' differ"),
    option("--temporal", metavar="ADDRESS", help="the server, as HOST:PORT; the loop's by default"),
    option("--remote", metavar="REMOTE", help="a git remote's name or URL; the loop's by default, else origin"),
    option("--queue", metavar="NAME", help="the task queue; the loop's by default, else treadle"),
    option("--parallel", type=int, default=1, metavar="N", help="attempts at once; 1 by default"),
    example="treadle worker --temporal build.example.net:7233 --parallel 4",
)
def worker_command(arguments: Namespace) -> int:
    require_temporal()
    if not 1 <= arguments.parallel <= _MOST:
        raise TreadleError(f"--parallel cannot be {arguments.parallel}", f"give a whole number from 1 to {_MOST}")
    project = Project(arguments.folder)
    given = {key: value for key in ("temporal", "remote", "queue") if (value := getattr(arguments, key)) is not None}
    spec = served(project.repo.root, arguments.loop and project.loop_name(arguments.loop), given)
    from treadle.remote.service import Service

    Service(project.repo, spec, arguments.parallel, _tell).serve()
    return 0


def _tell(text: str) -> None:
    with suppress(OSError):  # an attempt matters more than a closed terminal
        say(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {text}")
