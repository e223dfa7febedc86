"""What a slot holds beside a commit's files: what `setup`, `reset`, `copy` and `keep` put there, and nothing else."""

import hashlib
import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from treadle import patterns
from treadle.model.attempt import CheckRun
from treadle.text import words_of
from treadle.workspace import crates
from treadle.workspace.copies import copy_in
from treadle.workspace.kept import Kept, Listings, digest
from treadle.workspace.pool import WorkspacePool
from treadle.workspace.reach import Who
from treadle.workspace.tree import Tree

Run = Callable[[Sequence[str], Who], CheckRun | None]  # runs commands, and gives the one that failed

_KEEP = ("node_modules/", ".venv/", ".tox/", ".nox/", ".gradle/", ".mypy_cache/", ".ruff_cache/")
_KEEP_IF_IGNORED = ("venv/", "target/", "vendor/bundle/", ".bundle/")  # in some projects these hold source
_DEPENDENCIES = ("node_modules", "venv", "vendor/bundle")
_MANIFESTS = (
    *("pyproject.toml", "setup.py", "setup.cfg", "requirements*.txt", "requirements/*", "Pipfile", "environment.yml"),
    *("package.json", "package-lock.json", "pnpm-*.yaml", "bun.lockb", "*.lock", "Gemfile", "*.gemspec", "go.mod"),
    *("go.sum", "Cargo.toml", "pom.xml", "*.gradle", "*.gradle.kts", "composer.json", "mix.exs", "patches/*.patch"),
)
_RECENT_COMMITS = 200
_STATE_FILE = "setup.json"


class _State(msgspec.Struct, frozen=True):
    inputs: str = ""  # a digest of the commands and the manifests that they last succeeded with
    made_at: float = 0
    made: tuple[str, ...] = ()
    made_by_reset: tuple[str, ...] = ()
    lent: str = ""  # a digest of what was made, as the last agent got it
    checked: str = ""  # the first tree that was set up or checked since


class Setup:
    def __init__(self, pool: WorkspacePool, home: Path, tree: Tree) -> None:
        self.keep = [p for p in (_KEEP if pool.loop.keep is None else pool.loop.keep) if "__pycache__" not in p]
        self._pool = pool
        self._tree = tree
        self._folder = tree.files.folder
        self._file = home / _STATE_FILE
        self._kept = Kept(home, self._folder)
        self._digested: tuple[object, str] = None, ""
        self._after_undoing = ""
        self._state = _read_state(home)

    @property
    def made(self) -> tuple[str, ...]:
        return (*self._state.made, *self._state.made_by_reset)

    def check_out(self, commit: str, run: Run, head: str | None = None) -> CheckRun | None:
        """Make the slot a clean checkout of a commit, set up. Returns the set-up command that failed, if one did."""
        self.swap_files(commit, head)
        inputs, failed = self._inputs(), None
        if inputs != self._state.inputs or not all(os.path.lexists(self._folder / path) for path in self._state.made):
            self._remember(_State(made_by_reset=self._state.made_by_reset))
            self.swap_files(commit, head, dependencies=False)
            failed = self._install(commit, run, head)
            self._remember(replace(self._state, inputs="failed" if failed else inputs, made_at=time.time()))
        if self._state.made and not self._state.checked and not head:
            self._remember(replace(self._state, checked=self._pool.repo.objects.tree_of(commit)))
        return failed

    def hand_over(self, start: str, base: str, run: Run, *, reset: bool) -> CheckRun | None:
        """Check out as `check_out` does, for an agent that can write. It gets copies of all that is kept."""
        failed, listings = self.check_out(start, run, base), self._listings()
        if self._state.checked and self._digest(listings) != self._state.lent and not self._has_landed(base):
            self._remember(replace(self._state, inputs="marked by work that did not land"))
            failed, listings = self.check_out(start, run, base), self._listings()
        if reset and not failed:
            self.reset(base, run)
            self.swap_files(start, base)
            listings = self._listings()
        self._remember(replace(self._state, lent=self._digest(listings), checked=""))
        self._after_undoing = ""
        self._kept.swap_in_copies(listings)
        return failed

    def undo_check_effects(self, tip: str, run: Run) -> None:
        """Undo what checks have done to what `setup` made, such as a database, and to all that `reset` puts back."""
        if self._state.made and self._digest(self._listings()) != (self._after_undoing or self._state.lent):
            self._remember(replace(self._state, inputs="marked by a check"))
        if not self.check_out(tip, run) and self._pool.loop.reset:
            self.reset(tip, run)
        self._after_undoing = self._digest(self._listings())
        self._remember(replace(self._state, checked=""))

    def swap_files(self, commit: str, head: str | None = None, *, dependencies: bool = True) -> None:
        """Check out a commit, and leave what `setup` has made as it is."""
        if (left := self._kept.restore_originals()) is None:
            usual = _KEEP_IF_IGNORED if self._pool.loop.keep is None else ()
            ignored = self._tree.files.ignored([path for path in usual if _is_plain_folder(self._folder, path)])
            kept = [*self.keep, *map(patterns.exactly, ignored)]
            spare = [path for path in kept if dependencies or not path.rstrip("/").endswith(_DEPENDENCIES)]
            self._tree.reset(commit, [*spare, *map(patterns.exactly, self.made)], head)
        else:
            # The agent may have had good reason, such as code to generate anew. Then `setup` will do the same.
            if self._state.made and self._digest(left) != self._state.lent:
                self._remember(replace(self._state, inputs="changed by the agent"))
            self._tree.reset(commit, list(map(patterns.exactly, left)), head)
            cargo_home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
            crates.drop_patched(self._folder / "Cargo.lock", cargo_home, since=self._kept.lent_at())
            self._kept.settle()
        copy_in(self._pool.repo.root, self._pool.copy, self._folder)

    def reset(self, tip: str, run: Run) -> None:
        self.swap_files(tip)
        if failed := run(self._pool.loop.reset, "setup"):
            message = f"`reset` fails: `{failed.command}` exited {failed.exit_code}\n{failed.output}"
            raise self._pool.loop.error("reset", message, "fix the command; it must work on a clean checkout")
        made = self._products(self._state.made)
        self._remember(replace(self._state, made_by_reset=tuple(p for p in made if not patterns.matcher(_KEEP)(p))))

    def _install(self, commit: str, run: Run, head: str | None) -> CheckRun | None:
        """Run `setup` on a commit.

        Only the user's own commits are set up with the user's keys. What that fetches may be all that is missing.
        """
        pool = self._pool
        own = pool.users_commit_under(commit) if pool.sandbox.kind and pool.loop.setup else commit
        changed = not own or pool.repo.objects.tree_of(own) != pool.repo.objects.tree_of(commit)
        failed = self._run_setup(run, "setup" if changed else "own setup")
        if failed and changed and own and pool.reach.hides_keys():
            self._remember(replace(self._state, made=()))
            self.swap_files(own, dependencies=False)  # so that nothing of the agent's is there to be run
            if not self._run_setup(run, "own setup"):
                self.swap_files(commit, head)
                failed = self._run_setup(run, "setup")
        self.swap_files(commit, head)
        pool.redirects.relink(self._folder, self._kept.listings(self._state.made))
        return failed

    def _run_setup(self, run: Run, who: Who) -> CheckRun | None:
        failed = run(self._pool.loop.setup, who)
        self._remember(replace(self._state, made=self._products(self._state.made_by_reset)))
        return failed

    def _products(self, known: Sequence[str]) -> tuple[str, ...]:
        status = self._tree.files.status(ignored=True)
        paths = (path for path in (*status.untracked, *status.ignored) if path not in known and path.isprintable())
        return tuple(path for path in paths if "__pycache__" not in path and not path.endswith(".pyc"))

    def _inputs(self) -> str:
        commands = self._pool.loop.setup
        if not commands:
            return ""
        scripts = [os.path.normpath(word) for command in commands for word in words_of(command)]
        named = [path for path in scripts if not path.startswith(("/", "..")) and os.path.isfile(self._folder / path)]
        listing = self._tree.files.tracked(*(f"**/{name}" for name in _MANIFESTS), *named)
        return hashlib.sha256(msgspec.json.encode(commands) + listing).hexdigest()

    def _has_landed(self, tip: str) -> bool:
        trees = self._pool.repo.git.text("log", f"-{_RECENT_COMMITS}", "--format=%T", tip, "--")
        return self._state.checked in trees

    def _listings(self) -> Listings:
        return self._kept.listings(self._tree.untracked())

    def _digest(self, listings: Listings) -> str:
        if not self._state.made:
            return ""
        if (self._state.made, listings) != self._digested[0]:  # comparing is far quicker, and mostly enough
            made, copied = patterns.under(self._state.made), patterns.under(self._pool.copy)
            self._digested = (self._state.made, listings), digest(listings, lambda p: made(p) and not copied(p))
        return self._digested[1]

    def _remember(self, state: _State) -> None:
        if state != self._state:
            self._state = state
            self._file.write_bytes(msgspec.json.encode(state))


def installation_in(home: Path) -> str:
    """Name what `setup` has made in a slot. The name changes whenever it runs again."""
    return str(_read_state(home).made_at)


def _read_state(home: Path) -> _State:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode((home / _STATE_FILE).read_bytes(), type=_State)
    return _State()


def _is_plain_folder(root: Path, path: str) -> bool:
    return (root / path).is_dir() and (root / path).resolve() == root / path


def is_manifest(path: str) -> bool:
    return patterns.matcher(tuple(f"**/{name}" for name in _MANIFESTS))(path)
