"""The branches on `origin`. What is fetched goes to refs of Treadle's own, never to the user's."""

import hashlib
import re
import threading
from contextlib import suppress

from treadle.errors import TreadleError
from treadle.forges.address import REMOTE, origin_url
from treadle.forges.base import Forge, Refused
from treadle.git.repo import Repo
from treadle.model.loop import Loop
from treadle.process.secrets import Mask
from treadle.text import excerpt, one_line, slug

_REFUSED = re.compile(rb"could not read (Username|Password)|Authentication failed|error: 40[13]")
_REJECTED = re.compile(r"^ ! \[remote rejected\].*? \((.*)\)\s*$|^remote: *(\S.*)", re.MULTILINE)
_PUSH = ("push", "-q", "--no-verify", "--no-follow-tags", "--recurse-submodules=no")
_HELPER = '!f() { echo username=x-access-token; echo "password=$TREADLE_FORGE_TOKEN"; }; f'


def prefix_of(loop: Loop) -> str:
    # Not a folder: git cannot have both treadle/LOOP and treadle/LOOP/ID.
    return f"{loop.branch}--"


def branch_of(loop: Loop, task: str) -> str:
    """Name a task's branch. Each id has a branch of its own, even where files' names ignore case."""
    plain = slug(task).encode()[:100].decode(errors="ignore")
    return prefix_of(loop) + (task if plain == task else f"{plain}.{digest(task)[:6]}")


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


class Remote:
    def __init__(self, repo: Repo, loop: Loop, forge: Forge) -> None:
        origin_url(repo)
        self._repo = repo
        self._loop = loop
        self._forge = forge
        self._with_token = False
        self._lock = threading.Lock()

    def tips(self, *branches: str) -> dict[str, str]:
        """Where these branches are now, with their commits fetched. Those that do not exist are left out."""
        with self._lock:
            listing = self._git("ls-remote", REMOTE, *(f"refs/heads/{branch}" for branch in branches))
            found = {ref: commit for commit, _, ref in (line.partition("\t") for line in listing.splitlines())}
            there = {branch: commit for branch in branches if (commit := found.get(f"refs/heads/{branch}"))}
            kept = self._repo.refs(self._kept(""))
            if stale := [branch for branch in there if kept.get(self._kept(branch)) != there[branch]]:
                self._fetch(*(f"+refs/heads/{branch}:{self._kept(branch)}" for branch in stale))
                kept = self._repo.refs(self._kept(""))
            return {branch: kept[self._kept(branch)] for branch in there}

    def head_of(self, pull: int) -> str | None:
        """Forges keep it after the branch is deleted."""
        return self.fetch(f"refs/pull/{pull}/head", self._loop.kept_ref(f"closed/{pull}"))

    def fetch(self, ref: str, kept: str, *, or_delete: bool = False) -> str | None:
        with self._lock:
            if self._git("ls-remote", REMOTE, ref):
                self._fetch(f"+{ref}:{kept}")
            elif or_delete and self._repo.resolve(kept):
                self._repo.set_refs({kept: None})
        return self._repo.resolve(kept)

    def push(self, commit: str, branch: str, expected: str | None) -> None:
        """Push a commit to a branch.

        Only if the branch is still at `expected`, or still missing. Raises Refused for the forge's own no.
        """
        self.replace(f"refs/heads/{branch}", commit, expected, self._kept(branch))

    def replace(self, ref: str, commit: str, expected: str | None, kept: str | None = None) -> None:
        with self._lock:
            self._git(*_PUSH, f"--force-with-lease={ref}:{expected or ''}", REMOTE, f"{commit}:{ref}")
            self._repo.set_refs({kept or ref: commit})

    def share(self, ref: str, commit: str | None) -> None:
        """Set or delete a ref of Treadle's own there, if the forge allows it."""
        with self._lock, suppress(TreadleError):
            self._git(*_PUSH, REMOTE, f"+{commit}:{ref}" if commit else f":{ref}")

    def require_writable(self, commit: str, branch: str) -> None:
        """Pushes nothing. A forge's rules are not tried by this, only the login."""
        with self._lock:
            self._git(*_PUSH, "--dry-run", REMOTE, f"+{commit}:refs/heads/{branch}")

    def _fetch(self, *refspecs: str) -> None:
        options = ("--no-tags", "--no-prune", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap=")
        self._git("fetch", "-q", *options, REMOTE, *refspecs)

    def _kept(self, branch: str) -> str:
        return self._loop.kept_ref(f"{REMOTE}/{branch and digest(branch)}")

    def _git(self, *args: str) -> str:
        """Run git against the remote.

        With the user's own credentials if git has any; else with the forge's token, which is never stored.
        """
        git, options = self._repo.git, []
        if self._with_token:
            git = git.with_env(TREADLE_FORGE_TOKEN=self._forge.token)
            options = ["-c", "credential.helper=", "-c", f"credential.{self._forge.address.site}.helper={_HELPER}"]
        done = git.try_run(*options, *args)
        if done.exit_code and _REFUSED.search(done.stderr) and (not self._with_token or self._forge.renew_token()):
            self._with_token = True
            return self._git(*args)
        if done.exit_code:
            said = Mask().text(done.stderr.decode(errors="replace"))
            if "[remote rejected]" in said:
                # GitHub's own reason is in git's line, and a hook's or a ruleset's in the lines before it.
                reasons = "\n".join((found[1] or found[2]).strip() for found in _REJECTED.finditer(said))
                raise Refused(f"`{REMOTE}` refused the push:\n{excerpt(reasons or said, 2000)}")
            fix = "fix that and run again; no work is lost"
            raise TreadleError(f"git {args[0]} failed on `{REMOTE}`: {one_line(said, 600)}", fix)
        return done.stdout.decode(errors="replace")
