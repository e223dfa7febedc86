"""Checking a commit out away from the user's repository.

There are two git directories. Ours, out of the agent's reach, holds the index and writes objects straight into the
user's store, with only those of the user's settings that shape files. The agent's `.git` is written afresh on
every reset and is never trusted, so the agent can commit, stash and branch to no effect.
"""

import os
import re
import shlex
import shutil
import string
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from treadle.errors import TreadleError
from treadle.git.command import Git, literally
from treadle.git.repo import Repo
from treadle.git.worktree import Worktree
from treadle.process.tool import run_tool
from treadle.text import listed

AGENT_BRANCH = "refs/heads/treadle-work"
_OUR_BRANCH = re.compile(r"refs/(heads|remotes/[^/]+)/treadle(/|-work$)")
_AGENT_SETTINGS = "[user]\nname = Agent\nemail = agent@localhost\n[commit]\ngpgsign = false\n"
_OUR_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_OBJECT_DIRECTORY", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM")


def remove(path: Path) -> None:
    """Delete whatever is there, read-only folders too."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except (PermissionError, RecursionError):
        run_tool(["chmod", "-R", "u+rwx", str(path)])
        if (removed := run_tool(["rm", "-rf", str(path)])).exit_code:
            raise OSError(removed.stderr.decode(errors="replace").strip()) from None


class Detached(Worktree):
    def __init__(self, repo: Repo, folder: Path, control: Path, ignore: Sequence[str], holding: Sequence[int]) -> None:
        self.folder = folder
        self._repo = repo
        self._control = control
        ours = dict(
            zip(_OUR_VARIABLES, map(str, (control, folder, repo.common / "objects", os.devnull, 1)), strict=True)
        )
        inherited = {name: value for name, value in Git.at(folder).env.items() if not name.startswith("GIT_CONFIG")}
        super().__init__(replace(Git(folder, inherited | ours), holding=tuple(holding)))
        (control / "index.lock").unlink(missing_ok=True)  # the caller holds the workspace's lock
        excludes = self._users_file("core.excludesfile", "ignore"), repo.common / "info/exclude"
        self._excludes = "\n".join([*ignore, *map(_content, excludes)]) + "\n"
        self._attributes = _content(repo.common / "info/attributes")
        refs = repo.refs("refs/heads", "refs/remotes", "refs/tags")
        self._refs = "".join(f"{oid} {ref}\n" for ref, oid in refs.items() if not _OUR_BRANCH.match(ref))
        self._write_git_directory(control, self._filters())
        self._indexed = (b"", "")  # the checksum of the index, and the tree that it held then

    def indexed_tree(self) -> str:
        """The tree that our index holds."""
        return self._indexed[1] if self._indexed[0] == self._checksum() else self.record([], [])

    def record(self, present: Sequence[str], deleted: Sequence[str]) -> str:
        tree = super().record(present, deleted)
        self._indexed = self._checksum(), tree
        return tree

    def reset(self, commit: str, *, files: bool = True) -> None:
        super().reset(commit, files=files)
        self._indexed = self._checksum(), self._repo.objects.tree_of(commit)

    def restore(self, commit: str, paths: Sequence[str]) -> None:
        """Do as `reset` does, where only these paths differ from the commit, in the index or on the disk."""
        self.git.run("restore", "--quiet", "--staged", "--worktree", f"--source={commit}", "--", *literally(paths))
        self._indexed = self._checksum(), self._repo.objects.tree_of(commit)

    @property
    def conversions(self) -> bytes:
        """All that decides how a stored file is written out."""
        rules = _content(self._control / "config"), self._attributes, _content(self.folder / ".gitattributes")
        return os.fsencode("".join(rules))

    def set_head(self, commit: str) -> None:
        """Make this commit HEAD in both git directories, and give the agent a copy of our index."""
        (self._control / "HEAD").write_text(f"{commit}\n")
        theirs = self.folder / ".git"
        remove(theirs)
        self._write_git_directory(theirs, _AGENT_SETTINGS + self._filters(for_agent=True))
        (theirs / "objects/info").mkdir()
        _write(theirs / "objects/info/alternates", f"{self._repo.common / 'objects'}\n")
        _write(theirs / "packed-refs", f"{commit} {AGENT_BRANCH}\n{self._refs}")
        _write(theirs / "HEAD", f"ref: {AGENT_BRANCH}\n")
        # With its mtime, or git would trust entries that were written in the same instant as their files.
        shutil.copy2(self._control / "index", theirs / "index")

    @property
    def head(self) -> str:
        """The commit that was last made HEAD."""
        return _content(self._control / "HEAD").strip()

    def agents_head(self) -> str:
        """The commit that HEAD is in the agent's git directory, or nothing. Git is not run on the agent's settings."""
        theirs = self.folder / ".git"
        head = _content(theirs / "HEAD").strip()
        if ref := head.partition("ref: ")[2]:
            packed = (line.partition(" ") for line in _content(theirs / "packed-refs").split("\n"))
            head = _content(theirs / ref).strip() or next((oid for oid, _, name in packed if name == ref), "")
        return head if len(head) in (40, 64) and set(head) <= set(string.hexdigits) else ""

    @contextmanager
    def staged_on(self, parent: str) -> Iterator[None]:
        """Show the files as staged changes to `parent`, as a commit hook expects, for the length of the block."""
        branch = self.folder / ".git" / AGENT_BRANCH
        branch.parent.mkdir(parents=True, exist_ok=True)
        _write(branch, f"{parent}\n")
        try:
            yield
        finally:
            branch.unlink(missing_ok=True)

    def _checksum(self) -> bytes:
        with open(self._control / "index", "rb") as index:
            index.seek(-20, os.SEEK_END)
            return index.read()

    def _write_git_directory(self, folder: Path, settings: str) -> None:
        for name in ("objects", "refs", "info"):
            (folder / name).mkdir(parents=True, exist_ok=True)
        sha1 = self._repo.object_format == "sha1"
        shaping = (name for name in ("ignorecase", "autocrlf", "eol") if f"core.{name}" in self._repo.config)
        core = (
            f"[core]\nrepositoryformatversion = {int(not sha1)}\nsafecrlf = false\nfilemode = true\nsymlinks = true\n"
            f"attributesFile = {_quoted(str(self._users_file('core.attributesfile', 'attributes')))}\n"
            f"excludesFile = {os.devnull}\nprecomposeUnicode = true\n"
        ) + "".join(f"{name} = {_quoted(self._repo.config[f'core.{name}'])}\n" for name in shaping)
        extensions = "" if sha1 else f"[extensions]\nobjectFormat = {self._repo.object_format}\n"
        _write(folder / "config", core + extensions + settings)
        _write(folder / "info/exclude", self._excludes)
        _write(folder / "info/attributes", self._attributes)
        if not (folder / "HEAD").exists() or not (folder / "HEAD").stat().st_size:  # a kill can leave it empty
            _write(folder / "HEAD", f"ref: {AGENT_BRANCH}\n")
        if (self._repo.common / "shallow").exists():
            shutil.copy(self._repo.common / "shallow", folder)
        else:
            (folder / "shallow").unlink(missing_ok=True)

    def _users_file(self, key: str, usual: str) -> Path:
        default = Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config") / "git" / usual
        return self._repo.root / Path(self._repo.config.get(key, default)).expanduser()

    def _filters(self, *, for_agent: bool = False) -> str:
        """The user's filters, run from the user's checkout: a script of that name in here is the agent's.

        The sandbox may be in a filter's way, so the agent's git requires none, and LFS keeps to its own store there.
        """
        prefix = f"unset {' '.join(_OUR_VARIABLES)}; cd {shlex.quote(str(self._repo.root))} && "
        lines = []
        for key, value in self._repo.config.items():
            found = re.fullmatch(r"filter\.(.+)\.(clean|smudge|process|required)", key)
            if found and not (for_agent and (found[1] == "lfs" or found[2] == "required")):
                setting = value if found[2] == "required" or not value else prefix + value
                lines.append(f"[filter {_quoted(found[1])}]\n{found[2]} = {_quoted(setting)}\n")
        return "".join(lines)


def require_whole(repo: Repo, commit: str) -> None:
    """Refuse a commit that cannot be checked out as it really is."""
    if any(key.endswith((".promisor", ".partialclone")) for key in repo.config):
        listing = repo.git.text("rev-list", "--objects", "--missing=print", "--no-walk", commit).split("\n")
        if missing := {line[1:] for line in listing if line.startswith("?")}:
            paths = [path for path, item in repo.objects.files(commit).items() if item.oid in missing]
            fix = f"fetch them with `git archive {commit[:12]} > /dev/null`"
            raise TreadleError(f"this partial clone lacks the content of {listed(paths)}", fix)
    used = repo.git.maybe("grep", "-E", "^[^#].*[[:space:]]filter=", commit, "--", ":(glob)**/.gitattributes") or ""
    for file, name in re.findall(r"^\w+:(.*?\.gitattributes):.*\sfilter=(\S+)", used, re.MULTILINE):
        if not any(key.startswith(f"filter.{name}.") for key in repo.config):
            fix = (
                "run `git lfs install`" if name == "lfs" else f"set it up, or run `git config filter.{name}.clean cat`"
            )
            raise TreadleError(f"the filter `{name}` is used here, but git is not configured for it", fix, file=file)


def _quoted(value: str) -> str:
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def _content(file: Path) -> str:
    return os.fsdecode(file.read_bytes()) if file.is_file() else ""


def _write(path: Path, text: str) -> None:
    path.write_bytes(os.fsencode(text))
