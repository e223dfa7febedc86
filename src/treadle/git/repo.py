"""The user's repository: where it is, its settings and its refs."""

import os
import re
import threading
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from treadle.errors import TreadleError
from treadle.git.command import Git, failure, literally
from treadle.git.objects import SUBMODULE, Objects
from treadle.git.store import asking
from treadle.git.untracked import Stamp, Untracked, ask_git, stamp_of
from treadle.process.conversation import Conversation
from treadle.text import listed, tail_of

OLDEST_GIT = (2, 38)  # for merge-tree --write-tree
_NO_NAME = {"NAME": "Treadle", "EMAIL": "treadle@localhost"}
_STALE_LOCK_SECONDS = 10
_NOTES_OF_A_BRANCH = ("rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START")


class Branch(NamedTuple):
    commit: str | None
    worktree: Path | None  # where it is checked out


class Logged(NamedTuple):
    commit: str
    parents: list[str]
    message: str

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    def trailers(self, key: str) -> list[str]:
        """The values of this trailer, also where a squash merge has indented them."""
        return re.findall(rf"^[ \t]*{key}: (.+)$", self.message, re.MULTILINE)


class Repo:
    def __init__(self, root: Path, common: Path, index: Path, object_format: str) -> None:
        self.root = root
        self.common = common
        self.state = common / "treadle"  # the ledger's folder
        self.index = index
        self.object_format = object_format
        self.git = Git.at(root)
        self.objects = Objects(self.git)
        self._untracked, self._listing = Untracked(self.git, self.objects), threading.Lock()
        self._index_matched: tuple[str, Stamp] | None = None  # a tree, and the index when it had that one's paths

    @classmethod
    def find(cls, folder: Path) -> "Repo":
        if not folder.is_dir():
            raise TreadleError(f"{folder} is not a folder", "correct the path given to -C")
        questions = ("--show-toplevel", "--git-common-dir", "--git-path", "index", "--show-object-format")
        answer = Git.at(folder).try_run("rev-parse", "--path-format=absolute", *questions)
        if b"not a git repository" in answer.stderr:
            raise TreadleError(
                f"{folder.resolve()} is not in a git repository",
                "go to your project, or run `git init` and make a first commit",
            )
        if answer.exit_code:
            raise failure("rev-parse", answer)
        root, common, index, object_format = os.fsdecode(answer.stdout).splitlines()[-4:]
        return cls((folder / root).resolve(), (folder / common).resolve(), (folder / index).resolve(), object_format)

    def require_usable(self) -> None:
        if not self.resolve("HEAD"):
            fix = "make one: `git add -A && git commit -m 'First commit'`"
            raise TreadleError("this repository has no commit yet", fix, file=str(self.root))
        if self.git_version < OLDEST_GIT:
            raise TreadleError("this git is too old", "install git {}.{} or later".format(*OLDEST_GIT))

    @cached_property
    def git_version(self) -> tuple[int, ...]:
        return tuple(int(part) for part in re.findall(r"\d+", self.git.text("version"))[:2])

    @cached_property
    def config(self) -> dict[str, str]:
        pairs = (record.partition("\n") for record in self.git.records("config", "--list", "-z"))
        return {key: value if given else "true" for key, given, value in pairs}

    @property
    def signs(self) -> bool:
        return self.config.get("commit.gpgsign", "").lower() in ("true", "yes", "on", "1")

    def resolve(self, revision: str) -> str | None:
        return self.objects.resolve(f"{revision}^{{commit}}")

    def head_ref(self) -> str | None:
        """The branch that is checked out, in full."""
        with suppress(OSError):  # a look at the file spares a process, except with a reftable
            head = os.fsdecode(self.index.with_name("HEAD").read_bytes()).strip()
            if ".invalid" not in head:
                return head.removeprefix("ref: ") if head.startswith("ref: ") else None
        return self.git.maybe("symbolic-ref", "--quiet", "HEAD")

    @cached_property
    def hooks(self) -> Path:
        """The folder of the user's hooks. The last setting is our own, which turns them off."""
        named = self.git.records("config", "-z", "--type=path", "--get-all", "core.hooksPath")[:-1]
        return self.root / named[-1] if named else self.common / "hooks"

    def hook(self, name: str) -> Path | None:
        return self.hooks / name if os.access(self.hooks / name, os.X_OK) and (self.hooks / name).is_file() else None

    def branch(self, ref: str) -> Branch:
        if not self._may_be_checked_out(ref):
            return Branch(self.resolve(ref), None)
        for line in self.git.text("for-each-ref", "--format=%(refname) %(objectname) %(worktreepath)", ref).split("\n"):
            if line.startswith(f"{ref} "):
                _, commit, worktree = line.split(" ", 2)
                return Branch(commit, Path(worktree) if worktree and os.path.isdir(worktree) else None)
        return Branch(None, None)

    def refs(self, *prefixes: str) -> dict[str, str]:
        """The refs under these prefixes, oldest first."""
        listing = self.git.text("for-each-ref", "--sort=creatordate", "--format=%(refname) %(objectname)", *prefixes)
        return {ref: commit for ref, _, commit in (line.partition(" ") for line in listing.splitlines())}

    def branches_with(self, commit: str) -> list[str]:
        return self.git.text("for-each-ref", "--format=%(refname)", f"--contains={commit}", "refs/heads").split()

    def is_published(self, commit: str) -> bool:
        """Whether a remote's branch has it, as far as the last fetch knows."""
        return bool(self.git.text("for-each-ref", "--count=1", f"--contains={commit}", "refs/remotes"))

    def advice_on_submodules(self) -> str:
        """The start of the fix for a check that fails on a fresh checkout, where submodules are empty."""
        items = self.objects.files("HEAD").items() if (self.root / ".gitmodules").exists() else ()
        empty = [path for path, item in items if item.mode == SUBMODULE and not (self.root / path / ".git").exists()]
        fix = "run `git submodule update --init --recursive`. Otherwise: "
        return f"if it needs the submodule {listed(empty)}, which is empty in your checkout, {fix}" if empty else ""

    def is_being_rewritten(self, ref: str) -> bool:
        """Whether a rebase or a bisection, in any checkout, has left this branch and will come back to it."""
        folders = (self.common, *self.common.glob("worktrees/*"))
        notes = (folder / name for folder in folders for name in _NOTES_OF_A_BRANCH)
        return any(tail_of(note, 1000).strip() in (ref, ref.removeprefix("refs/heads/")) for note in notes)

    def untracked(self) -> list[str]:
        """The outermost files and folders of the checkout that git does not track, ignored or not."""
        with self._listing:
            tree, stamp = self.objects.resolve("HEAD^{tree}"), stamp_of(self.index)
            if not (tree and stamp):
                return ask_git(self.git)
            if (tree, stamp) != self._index_matched:
                self._untracked = Untracked(self.git, self.objects)
                if self.git.try_run("diff-index", "--cached", "--quiet", "--diff-filter=m", tree, "--").exit_code:
                    return ask_git(self.git)
                self._index_matched = tree, stamp
            return self._untracked.find(tree)

    def worktrees(self) -> list[Path]:
        records = self.git.records("worktree", "list", "--porcelain", "-z")
        return [Path(record.removeprefix("worktree ")) for record in records if record.startswith("worktree ")]

    def set_refs(
        self, refs: Mapping[str, str | None], expect: Mapping[str, str | None] = {}, holding: Sequence[int] = ()
    ) -> None:
        """Move or delete refs, all or none. Those in `expect` must still have that value, or none."""
        lines = []
        for ref, commit in refs.items():
            self._clear_stale_lock(ref)
            old = f" {expect[ref] or '0' * len(commit or '')}" if ref in expect else ""
            lines.append(f"update {ref} {commit}{old}\n" if commit else f"delete {ref}\n")
        request = os.fsencode("".join(["start\n", *lines, "commit\n"]))
        if holding:  # only a process of its own can keep the locks for just as long as it works
            replace(self._with_identity, holding=tuple(holding)).run(
                "update-ref", "-m", "treadle", "--stdin", stdin=request
            )
            return
        with asking(self._ref_writer, "update-ref") as git:
            git.say(request)
            while git.line() != b"commit: ok":
                pass

    def fast_forward(self, worktree: Path, commit: str, holding: Sequence[int] = ()) -> None:
        """Move a branch together with the checkout that holds it. Git refuses rather than overwrite anything."""
        git = replace(self._with_identity, cwd=worktree, holding=tuple(holding))
        git.run("merge", "-q", "--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures", commit)

    def commit(self, tree: str, parents: Sequence[str], message: str, halt: Callable[[], bool] | None = None) -> str:
        """A commit in the user's name, signed if theirs are. `halt` ends a signer that waits for a passphrase."""
        return self._commit(self._with_identity, tree, parents, message, halt)

    def copy_commit(self, original: str, tree: str, parent: str, halt: Callable[[], bool] | None = None) -> str:
        """The same commit on another parent, as a rebase makes it: its author and its message stay."""
        shown = self.git.text(
            "log", "-1", "--encoding=UTF-8", "--date=raw", "--format=%an%n%ae%n%ad%n%B", original, "--"
        )
        name, email, date, message = shown.split("\n", 3)
        author = {"GIT_AUTHOR_NAME": name, "GIT_AUTHOR_EMAIL": email, "GIT_AUTHOR_DATE": date}
        return self._commit(self._with_identity.with_env(**author), tree, [parent], f"{message}\n", halt)

    def not_behind(self, commits: Collection[str], head: str) -> set[str]:
        """Those of these commits that are no ancestors of `head`."""
        asked = "".join(f"{commit}\n" for commit in (*commits, f"^{head}")).encode()
        return (
            set(commits).intersection(self.git.text("rev-list", "--stdin", stdin=asked).split()) if commits else set()
        )

    def contains(self, descendant: str, ancestor: str) -> bool:
        return descendant == ancestor or self.git.maybe("merge-base", "--is-ancestor", ancestor, descendant) is not None

    def merge_base(self, first: str, second: str) -> str | None:
        return self.git.maybe("merge-base", first, second)

    def log(self, *selection: str, path: str | None = None) -> list[Logged]:
        """The selected commits, oldest first."""
        paths = literally([path] if path else [])
        return self._logged("--reverse", *selection, "--", *paths)

    def read_commits(self, commits: Sequence[str]) -> list[Logged]:
        asked = "".join(f"{commit}\n" for commit in commits).encode()
        return self._logged("--no-walk=unsorted", "--stdin", stdin=asked) if commits else []

    def _logged(self, *arguments: str, stdin: bytes = b"") -> list[Logged]:
        records = os.fsdecode(self.git.run("log", "-z", "--format=%H %P%n%B", *arguments, stdin=stdin)).split("\0")
        parts = (record.partition("\n") for record in records[:-1])
        return [Logged(ids.split()[0], ids.split()[1:], message) for ids, _, message in parts]

    def _commit(
        self, git: Git, tree: str, parents: Sequence[str], message: str, halt: Callable[[], bool] | None
    ) -> str:
        options = [*(f"-p{parent}" for parent in parents), "-S" if self.signs else "--no-gpg-sign"]
        git = replace(git, halt=halt if self.signs else None)
        return git.text("commit-tree", *options, tree, stdin=message.encode(errors="replace"))

    @cached_property
    def _with_identity(self) -> Git:
        if not self.git.try_run("var", "GIT_COMMITTER_IDENT").exit_code:
            return self.git
        return self.git.with_env(**{f"GIT_{w}_{k}": v for w in ("AUTHOR", "COMMITTER") for k, v in _NO_NAME.items()})

    def _may_be_checked_out(self, ref: str) -> bool:
        """Whether some checkout may have this branch.

        A look at each HEAD spares most landings a process. One that is kept in a reftable says `.invalid`.
        """
        try:
            heads = [file.read_bytes() for file in (self.common / "HEAD", *self.common.glob("worktrees/*/HEAD"))]
        except OSError:
            return True
        return any(os.fsencode(ref) in head or b".invalid" in head for head in heads)

    @cached_property
    def _ref_writer(self) -> Conversation:
        return self._with_identity.conversation("update-ref", "-m", "treadle", "--stdin")

    def _clear_stale_lock(self, ref: str) -> None:
        # Only a power cut leaves one, and only Treadle's own refs are its to tidy.
        lock = self.common / f"{ref}.lock"
        if "/treadle/" in ref and lock.exists() and time.time() - lock.stat().st_mtime > _STALE_LOCK_SECONDS:
            lock.unlink(missing_ok=True)
