"""`prove`. As a hook it runs at the end of every turn, so the gates are loaded only where there is work for them."""

import os
import sys
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from treadle.cli.parser import JSON, command, flag, option
from treadle.errors import TreadleError
from treadle.git.repo import Repo
from treadle.prove.base import base_of, require_settled
from treadle.text import printable

if TYPE_CHECKING:
    from treadle.prove.answer import Answer


@command(
    option("--base", metavar="REV", help="the branch that the change is for; by default the repository's main one"),
    option("--check", default="", metavar="CMD", help="the command that runs the tests, in the place of the one found"),
    option("--task", default="", metavar="TEXT", help="what the change is meant to do, for the verifier"),
    option("--verifier", default="", metavar="AGENT", help="also have this agent try to break the change"),
    flag("--hook", help="act as a client's Stop hook: read its event, and send the agent back if need be"),
    JSON,
    example="treadle prove --base main",
)
def prove_command(arguments: Namespace) -> int:
    if arguments.hook:
        return _hook(arguments)
    from treadle.cli.output import say, say_json
    from treadle.prove import actions

    if arguments.verifier and not arguments.task.strip():
        raise TreadleError("the verifier has to know what was asked", 'say that with --task "TEXT"')
    try:
        answer = _answer(arguments)
    except TreadleError as error:
        actions.write_summary("It could not tell.", str(error))
        raise
    actions.write_summary(
        answer.headline, "\n".join([answer.verdict.detail, *answer.evidence()]).strip(), answer.what_next
    )
    if arguments.json:
        say_json(answer.as_json())
    elif actions.in_actions():
        say(*actions.without_commands(list(answer.lines())), *actions.annotations(answer))
    else:
        say(*answer.lines())
    return 0 if answer.is_accepted else 1


def _answer(arguments: Namespace) -> "Answer":
    from treadle.attempt.trying_own_work import ORDER_VARIABLE
    from treadle.cli.output import aside
    from treadle.prove.in_call import judge_own_work
    from treadle.prove.judging import Change
    from treadle.starter.trial import Console

    repo = Repo.find(arguments.folder)
    if ORDER_VARIABLE in os.environ and str(repo.root) == os.environ.get("TREADLE_FOLDER"):
        if arguments.base or arguments.check or arguments.verifier:
            raise TreadleError(
                "inside a task, the loop has chosen the base and the checks", "run `treadle prove` alone"
            )
        return judge_own_work(repo, Path(os.environ[ORDER_VARIABLE]))
    require_settled(repo)
    change = Change(arguments.folder, base_of(repo, arguments.base))
    if not change.paths:
        fix = "to judge commits that are made already, name the one before them with --base REV"
        raise TreadleError(f"nothing has changed since {change.base[:10]}, so there is nothing to prove", fix)
    return change.judge(Console(aside), arguments.check, arguments.task, arguments.verifier)


def _hook(arguments: Namespace) -> int:
    """Exits 0 whatever happens, since to a client the exit code 2 means "send the agent back"."""
    try:
        from treadle.prove.hook import reply_to

        if reply := reply_to(sys.stdin.buffer.read(), arguments.folder, arguments.base, arguments.check):
            print(msgspec.json.encode({key: printable(text) for key, text in reply.items()}).decode())
    except Exception as error:
        print(printable(f"treadle: the hook failed, and lets the agent stop: {error!r}"), file=sys.stderr)
    return 0
