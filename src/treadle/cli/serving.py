"""`serve`."""

import re
import threading
from argparse import Namespace
from contextlib import suppress

from treadle.cli.output import say, warn
from treadle.cli.parser import command, flag, option
from treadle.errors import TreadleError
from treadle.sandbox import Sandbox
from treadle.schedule.plan import plan
from treadle.steps.context import Project
from treadle.steps.sync import sync
from treadle.text import listed


@command(
    option("--port", type=int, default=8642, metavar="N", help="8642 by default; 0 picks a free one"),
    option("--allow-host", action="append", default=[], metavar="NAME", help="the name of your own proxy or tunnel"),
    flag("--new-token", help="replace the token, which signs every browser out"),
    example="treadle serve --port 9000",
)
def serve_command(arguments: Namespace) -> int:
    from treadle.web import guard, server

    project = Project(arguments.folder)
    if not project.loop_names():
        project.loop_name(None)  # says that there is none, and how to write one
    for host in arguments.allow_host:
        if not re.fullmatch(r"[\w.-]+", host):
            raise TreadleError(f"--allow-host cannot be {host!r}", "give only the name, as in laptop.example.net")
    with server.listen(arguments.port) as listener:
        token = guard.token_in(project.state, renew=arguments.new_token)
        app = server.application(project.repo.root, token, arguments.allow_host)
        planned = plan(project)
        say(f"Open http://{server.ADDRESS}:{listener.getsockname()[1]}/?token={token}")
        if bare := [name for name, each in planned.items() if not _sandboxed(each.context.loop.sandbox)]:
            warn([f"{listed(bare)}: with no sandbox, an agent can read the token, as it can the ledger"])
        threading.Thread(target=_read_tasks, args=(project,), daemon=True).start()
        server.serve(app, listener)
    return 0


def _sandboxed(setting: str) -> bool:
    return setting == "require" or bool(Sandbox.choose(setting).program)


def _read_tasks(project: Project) -> None:
    """The first page reads no source, and a loop that has never run should not look empty there."""
    for context, error in plan(project).values():
        with suppress(TreadleError):  # the loop's own page says what is wrong
            if not error:
                sync(context)
