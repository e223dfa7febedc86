"""The git remote, with one ref for each attempt that is out.

The coordinator makes the ref and a worker may only move it on, so deleting it shuts a late worker out.
"""

import os
import time
from collections.abc import Sequence

from treadle.errors import TreadleError
from treadle.git.repo import Repo
from treadle.process.secrets import Mask
from treadle.process.tool import Finished
from treadle.text import one_line

_PUSH = ("push", "--porcelain", "--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no")
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap=")
_PAUSES = (0.5, 2.0, 0.0)
_FIX = "see that `git push` and `git fetch` work there without asking for a password"


class Withdrawn(Exception):
    """The attempt's ref is not on the remote, or not as it was left."""


def ref_of(loop: str, attempt: str) -> str:
    return f"refs/treadle/{loop}/exchange/{attempt}"


class Exchange:
    def __init__(self, repo: Repo, remote: str, pauses: Sequence[float] = _PAUSES) -> None:
        """Get ready to exchange commits through a remote.

        `pauses` has the seconds to wait after each try that fails.
        """
        self._git = repo.git
        self._remote = remote
        self._pauses = pauses
        self._mask = Mask([("remote", remote)])
        self.name = self._mask.text(remote)

    def require_reachable(self, fix: str) -> None:
        finished = self._git.try_run("ls-remote", "--", self._remote, "HEAD")
        if finished.exit_code:
            raise self._error("read", finished, fix)

    def put(self, ref: str, commit: str, *, after: str = "", dropping: Sequence[str] = ()) -> None:
        """Move the ref on from `after`, or make it. `dropping` are deleted on the same trip, if they can be."""
        lease, specs = f"--force-with-lease={ref}:{after}", [f"{commit}:{ref}", *(f":{old}" for old in dropping)]
        for pause in self._pauses:
            finished = self._git.try_run(*_PUSH, lease, "--", self._remote, *specs)
            line = next((line for line in os.fsdecode(finished.stdout).splitlines() if f":{ref}\t" in line), "!")
            if not line.startswith("!"):
                return
            if "stale info" in line:
                raise Withdrawn
            time.sleep(pause)
        raise self._error("push to", finished)

    def get(self, ref: str) -> None:
        """Bring the ref's commits into the repository."""
        for pause in self._pauses:
            finished = self._git.try_run(*_FETCH, "--", self._remote, ref)
            if not finished.exit_code:
                return
            if b"couldn't find remote ref" in finished.stderr:
                raise Withdrawn
            time.sleep(pause)
        raise self._error("fetch from", finished)

    def tip(self, ref: str) -> str | None:
        for pause in self._pauses:
            finished = self._git.try_run("ls-remote", "--", self._remote, ref)
            if not finished.exit_code:
                return finished.stdout.decode().partition("\t")[0] or None
            time.sleep(pause)
        raise self._error("read", finished)

    def drop(self, refs: Sequence[str]) -> bool:
        """Delete an attempt's refs from the remote. False if that must be tried another time."""
        return not refs or not self._git.try_run(*_PUSH, "--", self._remote, *(f":{ref}" for ref in refs)).exit_code

    def _error(self, doing: str, finished: Finished, fix: str = _FIX) -> TreadleError:
        refused = [line.rpartition(b"\t")[2] for line in finished.stdout.splitlines() if line.startswith(b"!")]
        said = self._mask.data(b" ".join([*refused, finished.stderr])).decode(errors="replace")
        return TreadleError(f"git cannot {doing} the remote {self.name}: {one_line(said, 500)}", fix)
