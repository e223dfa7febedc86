"""`serve`."""

import re
from argparse import Namespace
from functools import cache

from treadle.cli.output import say, warn
from treadle.cli.parser import ALL, command, flag, option
from treadle.config.user import user_folder
from treadle.errors import TreadleError
from treadle.process.sandbox import Sandbox
from treadle.project import registry
from treadle.project.across import across
from treadle.project.context import Project
from treadle.schedule.plan import plan
from treadle.text import listed


@command(
    ALL,
    option("--port", type=int, default=8642, metavar="N", help="8642 by default; 0 picks a free one"),
    option("--allow-host", action="append", default=[], metavar="NAME", help="the name of your own proxy or tunnel"),
    flag("--new-token", help="replace the token, which signs every browser out"),
    example="treadle serve --port 9000",
)
def serve_command(arguments: Namespace) -> int:
    from treadle.web import guard, server

    project = None if arguments.all else Project(arguments.folder)
    if project:
        project.named_loops(None)  # says if there is none, and how to write one
    for host in arguments.allow_host:
        if not re.fullmatch(r"[\w.-]+", host):
            raise TreadleError(f"--allow-host cannot be {host!r}", "give only the name, as in laptop.example.net")
    root, state = (project.repo.root, project.state) if project else (None, user_folder())
    token = guard.token_in(state, renew=arguments.new_token)
    with server.listen(arguments.port) as listener:
        say(f"Open http://{server.ADDRESS}:{listener.getsockname()[1]}/?token={token}")
        found, _ = across([root] if root else registry.roots(), _without_a_sandbox, writes=True)
        if bare := [name if root else f"{place.name}/{name}" for place, names in found.items() for name in names]:
            warn([f"{listed(bare)}: with no sandbox, an agent can read the token, as it can the ledger"])
        server.serve(server.application(root, state, arguments.allow_host), listener)
    return 0


def _without_a_sandbox(project: Project) -> list[str]:
    return [name for name, each in plan(project).items() if not _sandboxed(each.context.loop.sandbox)]


@cache
def _sandboxed(setting: str) -> bool:
    return setting == "require" or bool(Sandbox.choose(setting).kind)
