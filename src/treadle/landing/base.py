"""The commit that a loop's work builds on."""

from pathlib import Path
from typing import NamedTuple

from treadle.errors import TreadleError
from treadle.git.repo import Repo
from treadle.landing import messages
from treadle.ledger import Ledger
from treadle.model.loop import Loop

BASE = "base"  # the fact that holds the branch of the first run


class Base(NamedTuple):
    name: str
    commit: str


def find_base(repo: Repo, loop: Loop, ledger: Ledger) -> Base:
    head = (repo.head_ref() or "").removeprefix("refs/heads/")
    name = loop.base or ledger.facts.get(BASE, str) or head or repo.resolve("HEAD") or "HEAD"
    commit = repo.resolve(f"refs/heads/{name}") or repo.resolve(name)
    if not commit or name == loop.branch:
        problem = "is the loop's own branch" if commit else "does not exist"
        raise TreadleError(
            f"the base `{name}` {problem}", "name the branch to build on, as in `base: main`", file=loop.file
        )
    return Base(name, commit)


def require_no_agent(ledger: Ledger, checkout: Path) -> None:
    """Whatever changes in a checkout while an agent is at work there is taken for the agent's."""
    if order := ledger.attempts.agent_in(str(checkout)):
        how = "wait for its attempt" if order.agent else "run `treadle ingest`"
        fix = f"{how} and try again; `treadle stop {order.loop.name}` ends the loop after it"
        raise TreadleError(f"an agent is at work on `{order.task.id}` in {checkout}", fix)


def require_earned_level(repo: Repo, loop: Loop, ledger: Ledger, base: str) -> None:
    if loop.level == 3 and not ledger.tasks.any_landed():
        commits = repo.log("--fixed-strings", f"--grep={messages.LOOP}: {loop.name}", base)
        if not any(loop.name in commit.trailers(messages.LOOP) for commit in commits):
            then = "merge a pull request of its yourself" if loop.deliver == "pr" else "read what it lands"
            fix = f"run it at `level: 2` first, and {then}"
            raise loop.error("level", "`level: 3` is refused until this loop has landed work", fix)
