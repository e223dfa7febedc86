"""What a slot holds beside a commit's files: what `setup`, `reset`, `copy` and `keep` put there, and nothing else."""

import hashlib
import os
import stat
import time
from collections.abc import Callable, Sequence, Set
from functools import cache
from pathlib import Path

import msgspec
from msgspec.structs import replace

from treadle import patterns
from treadle.git.objects import Change
from treadle.model.attempt import CheckRun
from treadle.text import words_of
from treadle.workspace import leftovers
from treadle.workspace.copies import copy_in
from treadle.workspace.kept import Found, Listing, Store, survey
from treadle.workspace.leftovers import Leftovers, Life, is_dependency
from treadle.workspace.pool import WorkspacePool
from treadle.workspace.reach import Who
from treadle.workspace.reach.caches import life_at_home
from treadle.workspace.reach.own_home import OwnHome
from treadle.workspace.tree import Tree

Run = Callable[[Sequence[str], Who], CheckRun | None]  # runs commands, and gives the one that failed

_MANIFESTS = (
    *("pyproject.toml", "setup.py", "setup.cfg", "requirements*.txt", "requirements/*", "Pipfile", "environment.yml"),
    *("package.json", "package-lock.json", "pnpm-*.yaml", "bun.lockb", "*.lock", "Gemfile", "*.gemspec", "go.mod"),
    *("go.sum", "Cargo.toml", "pom.xml", "*.gradle", "*.gradle.kts", "composer.json", "mix.exs", "patches/*.patch"),
)
_BUILD_FILES = ("*[Mm]akefile", "*.mk", "CMakeLists.txt", "*.cmake", "meson.build", "build.rs", "*.proto", "tsconfig*")
_SCRATCH = (".log", ".pyc", ".lock", ".tsbuildinfo")  # what tools write as they run
_RECENT_COMMITS = 200
_STATE_FILE = "setup.json"
_WORK, _HOME = "work/", "home/"


class _State(msgspec.Struct, frozen=True):
    inputs: str = ""  # a digest of the commands and the manifests that they last succeeded with
    made_at: float = 0
    made: tuple[str, ...] = ()
    made_by_reset: tuple[str, ...] = ()
    made_from: str = ""  # the tree that `setup` ran on
    has_landed: bool = False  # whether that tree has been seen in a base's history
    last: str = ""  # the tree that was last checked out
    lent_to: str = ""  # whose marks are on the leftovers: "agent", "trial" or nobody's


class Setup:
    """Two stores keep the slot honest. One has what `setup` made; the other the leftovers of checks, while lent."""

    def __init__(self, pool: WorkspacePool, slot: Path, tree: Tree, home: OwnHome) -> None:
        named = pool.loop.keep
        self._named = None if named is None else [pattern for pattern in named if "__pycache__" not in pattern]
        self.keep = leftovers.KEEP if self._named is None else self._named
        self._pool = pool
        self._slot = slot
        self._tree = tree
        self._home = home
        self._folder = tree.files.folder
        self._made, self._warm = Store(slot, "made"), Store(slot, "warm")
        self._restored = slot / "restored"  # its time says when
        self._state = _read_state(slot)
        self._packages_of: tuple[Listing | None, Set[str]] = None, set()
        self._among_packages: list[str] = []  # what else their folders held at the last checkout, such as caches

    @property
    def made(self) -> tuple[str, ...]:
        return (*self._state.made, *self._state.made_by_reset)

    def check_out(self, commit: str, run: Run, head: str | None = None) -> CheckRun | None:
        """Make the slot a clean checkout of a commit, set up. Returns the set-up command that failed, if one did."""
        self.swap_files(commit, head)
        inputs = self._inputs()
        if inputs == self._state.inputs and not self._was_built_from_more_than(commit):
            return None
        failed = self._install(commit, run, head)
        tree = self._pool.repo.objects.tree_of(commit)
        self._remember(inputs="failed" if failed else inputs, made_at=time.time(), made_from=tree, has_landed=False)
        return failed

    def hand_over(self, start: str, base: str, run: Run, *, reset: bool) -> CheckRun | None:
        """Check out as `check_out` does, for an agent. Nothing that it does outside git's files will stay."""
        if self._state.made and not self._state.has_landed:
            if self._state.made_from in self._trees_under(base):
                self._remember(has_landed=True)
            elif self._state.made_from != self._pool.repo.objects.tree_of(start):
                self._remember(inputs="made from work that did not land")
        failed = self.check_out(start, run, base)
        if reset and not failed:
            self.reset(base, run)
            self.swap_files(start, base)
        untracked, packages = self._tree.untracked(at_reset=True), self._packages()
        roots = [root for root in untracked if _WORK + root.rstrip("/") not in packages]
        self.lend("agent", [*roots, *filter(patterns.under(untracked), self._among_packages)])
        return failed

    def lend(self, to: str, roots: Sequence[str] | None = None) -> None:
        """Have the next checkout undo all that happens from now on, also to the leftovers of checks.

        `roots` say where those lie, if nothing has run since the last checkout.
        """
        if not self._state.lent_to:
            life, listing = self._lives(), self._survey(self._tree.untracked() if roots is None else roots).listing
            self._warm.save({path: state for path, state in listing.items() if life(path) != Life.NONE})
            self._remember(lent_to=to)

    def swap_files(self, commit: str, head: str | None = None, *, afresh: bool = False) -> None:
        """Check out a commit, with what `setup` has made. `afresh` spares only the leftovers that are always safe."""
        self._tree.reset(commit, [*leftovers.spared(self._named), *map(patterns.exactly, self.made)], head)
        self._home.unfurnish()
        state, life, found = self._state, self._lives(), self._survey(self._tree.untracked(at_reset=True))
        # The agent may have had good reason, such as code to generate anew. Then `setup` will do the same.
        if state.lent_to == "agent" and state.made and self._has_edited_what_was_made(found, life):
            self._remember(inputs="changed by the agent")
        is_outdated = cache(lambda: afresh or any(map(_outdates_builds, self._changes(state.last, commit))))

        def stays(path: str) -> bool:
            return life(path) == Life.LASTING or (life(path) == Life.WHILE_FILES_STAY and not is_outdated())

        self._made.restore(found, lambda path: not stays(path))
        packages = self._packages()
        rest = found.without(packages)
        if state.lent_to:
            self._warm.restore(rest, stays)
        others = {*rest.listing, *(self._made.listing.keys() - packages), *self._warm.listing}
        self._among_packages = [path.removeprefix(_WORK) for path in others if os.path.dirname(path) in packages]
        if self._pool.sandbox.kind:
            self._home.borrow_packages()
        copy_in(self._pool.repo.root, self._pool.copy, self._folder)
        self._restored.touch()
        self._remember(last=self._pool.repo.objects.tree_of(commit), lent_to="")

    def reset(self, tip: str, run: Run) -> None:
        self.swap_files(tip)
        if failed := run(self._pool.loop.reset, "setup"):
            message = f"`reset` fails: `{failed.command}` exited {failed.exit_code}\n{failed.output}"
            raise self._pool.loop.error("reset", message, "fix the command; it must work on a clean checkout")
        is_kept = patterns.matcher(leftovers.spared(None))
        self._remember(made_by_reset=tuple(path for path in self._products(self._state.made) if not is_kept(path)))
        self._save_products()

    def _install(self, commit: str, run: Run, head: str | None) -> CheckRun | None:
        """Run `setup` on a commit.

        Only the user's own commits are set up with the user's keys. What that fetches may be all that is missing.
        """
        pool = self._pool
        own = pool.users_commit_under(commit) if pool.sandbox.kind and pool.loop.setup else commit
        changed = not own or pool.repo.objects.tree_of(own) != pool.repo.objects.tree_of(commit)
        self._uninstall(commit, head)
        failed = self._run_setup(run, "setup" if changed else "own setup")
        if failed and changed and own:
            self._uninstall(own)  # so that nothing of the agent's is there to be run
            if not self._run_setup(run, "own setup"):
                self.swap_files(commit, head)
                failed = self._run_setup(run, "setup")
        self.swap_files(commit, head)
        return failed

    def _uninstall(self, commit: str, head: str | None = None) -> None:
        self._remember(inputs="being made", made=())
        by_reset = patterns.under(_WORK + path for path in self._state.made_by_reset)
        self._made.save({path: state for path, state in self._made.listing.items() if by_reset(path)})
        self.swap_files(commit, head, afresh=True)

    def _run_setup(self, run: Run, who: Who) -> CheckRun | None:
        failed = run(self._pool.loop.setup, who)
        self._remember(made=self._products(self._state.made_by_reset))
        self._save_products()
        return failed

    def _save_products(self) -> None:
        life = self._lives()
        listing = self._survey(self.made).listing
        links = [self._slot / path for path, state in listing.items() if stat.S_ISLNK(state[0])]
        if self._pool.redirects.relink(self._folder, links):
            listing = self._survey(self.made).listing
        self._made.save({path: state for path, state in listing.items() if life(path) != Life.LASTING})
        self._restored.touch()
        # pnpm and Bun install second names of the files in their cache, which an agent's edit would reach.
        shared = {path for path in self._made.listing if listing[path][1] and os.lstat(self._slot / path).st_nlink > 1}
        self._made.restore(Found(listing, shared), shared.__contains__)

    def _products(self, known: Sequence[str]) -> tuple[str, ...]:
        status = self._tree.files.status(ignored=True)
        paths = (path for path in (*status.untracked, *status.ignored) if path not in known and path.isprintable())
        return tuple(path for path in paths if "__pycache__" not in path and not path.endswith(".pyc"))

    def _survey(self, roots: Sequence[str]) -> Found:
        """List the home folder, and these roots of the workspace."""
        since = self._restored.stat().st_mtime_ns if self._restored.exists() else 0
        places = [_HOME, *(_WORK + root for root in roots)]
        found = survey(self._slot, places, since)
        copied = {_WORK + path for path in self._pool.copy}
        for path in copied:
            found.listing.pop(path, None)
        return Found(found.listing, found.touched - copied)

    def _lives(self) -> Callable[[str], Life]:
        def crates() -> list[str]:
            return self._tree.files.git.records("ls-files", "-z", "--", ":(glob)**/Cargo.toml")

        at_work = Leftovers(self._folder, self._named, self.made, crates)

        def life_of(path: str) -> Life:
            place, _, inside = path.partition("/")
            if not inside:
                return Life.NONE
            return at_work.life_of(inside) if f"{place}/" == _WORK else life_at_home(inside)

        return cache(life_of)

    def _packages(self) -> Set[str]:
        """The dependencies that `setup` has installed. They are most of what is kept, and never a check's leftovers."""
        if self._packages_of[0] is not (listing := self._made.listing):
            life = self._lives()
            self._packages_of = listing, {path for path in listing if _is_installed(path) and life(path) == Life.NONE}
        return self._packages_of[1]

    def _has_edited_what_was_made(self, found: Found, life: Callable[[str], Life]) -> bool:
        is_made = patterns.under(_WORK + path for path in self._state.made)
        edits = (path for path in self._made.edited(found) if is_made(path) and not path.endswith(_SCRATCH))
        # A new file beside a build's output says only that the agent has built.
        return any(life(path) == Life.NONE and (path in self._made.listing or is_dependency(path)) for path in edits)

    def _was_built_from_more_than(self, commit: str) -> bool:
        """Whether `setup` has built something, and a file that it may have built it from is gone."""
        if not self._state.made or all(change.new for change in self._changes(self._state.made_from, commit)):
            return False
        files = (path for path, state in self._made.listing.items() if not stat.S_ISDIR(state[0]))
        return any(path.startswith(_WORK) and not is_dependency(path) for path in files)

    def _changes(self, tree: str, commit: str) -> list[Change]:
        """What differs since an earlier tree. Where git has dropped that, anything may be gone."""
        objects = self._pool.repo.objects
        if not tree:
            return []
        return objects.changes(tree, commit) if objects.resolve(tree) else [Change("", None, None)]

    def _inputs(self) -> str:
        commands = self._pool.loop.setup
        if not commands:
            return ""
        scripts = [os.path.normpath(word) for command in commands for word in words_of(command)]
        named = [path for path in scripts if not path.startswith(("/", "..")) and os.path.isfile(self._folder / path)]
        listing = self._tree.files.tracked(*(f"**/{name}" for name in _MANIFESTS), *named)
        return hashlib.sha256(msgspec.json.encode((commands, bool(self._pool.sandbox.kind))) + listing).hexdigest()

    def _trees_under(self, tip: str) -> list[str]:
        return self._pool.repo.git.text("log", f"-{_RECENT_COMMITS}", "--format=%T", tip, "--").split()

    def _remember(self, **changes: object) -> None:
        if (state := replace(self._state, **changes)) != self._state:
            self._state = state
            (fresh := self._slot / f"{_STATE_FILE}.new").write_bytes(msgspec.json.encode(state))
            fresh.replace(self._slot / _STATE_FILE)


def installation_in(slot: Path) -> str:
    """Name what `setup` has made in a slot. The name changes whenever it runs again."""
    return str(_read_state(slot).made_at)


def is_manifest(path: str) -> bool:
    return patterns.matcher(tuple(f"**/{name}" for name in _MANIFESTS))(path)


def _is_installed(path: str) -> bool:
    return path.startswith(_WORK) and is_dependency(path)


def _outdates_builds(change: Change) -> bool:
    return not change.new or is_manifest(change.path) or patterns.matcher(_BUILD_FILES)(change.path)


def _read_state(slot: Path) -> _State:
    try:
        return msgspec.json.decode((slot / _STATE_FILE).read_bytes(), type=_State)
    except FileNotFoundError:
        return _State()
    except (OSError, msgspec.DecodeError):  # after a power cut, nothing in the slot is trusted
        return _State(inputs="unknown", lent_to="agent")
