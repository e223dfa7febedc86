"""Checking a commit out away from the user's repository.

There are two git directories. Ours, out of the agent's reach, holds the index and writes objects straight into the
user's store, with none of the user's configuration. The agent's `.git` is written afresh on every reset and is
never trusted, so the agent can commit, stash and branch to no effect.
"""

import os
import re
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from treadle.errors import TreadleError
from treadle.git.command import Git
from treadle.git.repo import Repo
from treadle.git.worktree import Worktree
from treadle.text import listed

_AGENT_BRANCH = "refs/heads/treadle-work"
_OUR_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_OBJECT_DIRECTORY", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM")


def remove(path: Path) -> None:
    """Delete whatever is there, read-only folders too."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except PermissionError:
        make_writable(path)
        shutil.rmtree(path)


def make_writable(folder: Path) -> None:
    folder.chmod(folder.stat().st_mode | 0o700)
    for entry in os.scandir(folder):
        if entry.is_dir(follow_symlinks=False):
            make_writable(Path(entry.path))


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
        self._excludes = "\n".join([*ignore, *self._user_excludes()]) + "\n"
        self._tags = "".join(f"{oid} {ref}\n" for ref, oid in sorted(repo.refs("refs/tags").items()))
        self._write_git_directory(control, self._filters())

    def set_head(self, commit: str) -> None:
        """Make this commit HEAD in both git directories, and give the agent a copy of our index."""
        (self._control / "HEAD").write_text(f"{commit}\n")
        theirs = self.folder / ".git"
        remove(theirs)
        self._write_git_directory(theirs, "[user]\nname = Agent\nemail = agent@localhost\n[commit]\ngpgsign = false\n")
        (theirs / "objects/info").mkdir()
        _write(theirs / "objects/info/alternates", f"{self._repo.common / 'objects'}\n")
        _write(theirs / "packed-refs", f"{commit} {_AGENT_BRANCH}\n{self._tags}")
        _write(theirs / "HEAD", f"ref: {_AGENT_BRANCH}\n")
        # With its mtime, or git would trust entries that were written in the same instant as their files.
        shutil.copy2(self._control / "index", theirs / "index")

    def _write_git_directory(self, folder: Path, settings: str) -> None:
        for name in ("objects", "refs", "info"):
            (folder / name).mkdir(parents=True, exist_ok=True)
        sha1 = self._repo.object_format == "sha1"
        core = (
            f"[core]\nrepositoryformatversion = {int(not sha1)}\nautocrlf = false\nfilemode = true\nsymlinks = true\n"
            f"attributesFile = {os.devnull}\nexcludesFile = {os.devnull}\nprecomposeUnicode = true\n"
            f"ignoreCase = {self._repo.config.get('core.ignorecase', 'false')}\n"
        )
        extensions = "" if sha1 else f"[extensions]\nobjectFormat = {self._repo.object_format}\n"
        _write(folder / "config", core + extensions + settings)
        _write(folder / "info/exclude", self._excludes)
        if not (folder / "HEAD").exists() or not (folder / "HEAD").stat().st_size:  # a kill can leave it empty
            _write(folder / "HEAD", f"ref: {_AGENT_BRANCH}\n")
        if (self._repo.common / "shallow").exists():
            shutil.copy(self._repo.common / "shallow", folder)
        else:
            (folder / "shallow").unlink(missing_ok=True)

    def _user_excludes(self) -> list[str]:
        default = Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config") / "git/ignore"
        files = (
            Path(self._repo.config.get("core.excludesfile", default)).expanduser(),
            self._repo.common / "info/exclude",
        )
        return [os.fsdecode(file.read_bytes()) for file in files if file.is_file()]

    def _filters(self) -> str:
        """The user's filters, run from the user's checkout: a script of that name in here is the agent's."""
        prefix = f"unset {' '.join(_OUR_VARIABLES)}; cd {shlex.quote(str(self._repo.root))} && "
        lines = []
        for key, value in self._repo.config.items():
            if found := re.fullmatch(r"filter\.(.+)\.(clean|smudge|process|required)", key):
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


def _write(path: Path, text: str) -> None:
    path.write_bytes(os.fsencode(text))
