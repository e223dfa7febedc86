"""What agents, checks and `setup` can reach of this machine, and which key of the loop opens the rest."""

import glob
import os
import re
import sys
import tempfile
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal

from treadle.git.repo import Repo
from treadle.model.loop import AgentSpec, Loop
from treadle.process.sandbox.rules import Access, Rules, access_to
from treadle.workspace.home import Home

# "own setup" is `setup` on a tree that no agent has changed.
Who = AgentSpec | Literal["check", "setup", "own setup"]

_TEMPORARY: tuple[str, ...] = ("/tmp", "/var/tmp", "/run/lock", "$XDG_RUNTIME_DIR")
if sys.platform == "darwin":
    _TEMPORARY += ("/var/folders",)
# Logins that are no file, each by the path whose `expose` gives it back.
_SSH, _GIT = "~/.ssh", "~/.git-credentials"
_VARIABLES = {_SSH: ("SSH_AUTH_SOCK", "SSH_ASKPASS"), _GIT: ("GIT_ASKPASS", "VSCODE_GIT_IPC_HANDLE")}
_NO_LOGIN = {
    _SSH: r"Permission denied \(publickey|Host key verification failed",
    _GIT: r"could not read (Username|Password)",
    "~/.aws": r"Unable to locate credentials|NoCredentialsError",
    "~/.npmrc": r"\bE401\b|ENEEDAUTH",
}
_READ_ONLY = re.compile(r"(?i:read-only file system)|\bEROFS\b")
_DENIED = re.compile(r"(?i:permission denied|operation not permitted)|\bEACCES\b")


class Reach:
    def __init__(self, repo: Repo, loop: Loop) -> None:
        self._repo = repo
        self._loop = loop
        self._home = Home(os.environ)

    def rules(self, who: Who, own: Rules) -> Rules:
        """Work out what one command may read and write.

        `own` are the rules that a verdict rests on. No key of the loop opens what they hide.
        """
        home, loop = self._home, self._loop
        rules = _all("write", [*home.find([*_TEMPORARY, tempfile.gettempdir()]), *home.caches()])
        rules |= _all("read", home.find(["~", *self._local_remotes()]))
        if who in ("setup", "own setup"):
            rules |= _all("write", (path for path in home.installed() if not any(map(path.is_relative_to, own))))
        if who != "own setup":
            rules |= _all("hidden", self._keys())
        if isinstance(who, AgentSpec):
            rules |= _all("write", home.state_of(who, self._repo.root))
        for path in self._named(loop.hide) if who != "own setup" else ():
            rules = _without(rules, [path]) | {path: "hidden"}
        rules |= _all("read", [path for path in self._named(self._exposed()) if access_to(path, rules) == "hidden"])
        rules |= _all("write", self._named(loop.writable, make=True))
        return _without(rules, [path for path, access in own.items() if access == "hidden"]) | dict(own)

    def without_logins(self, environment: dict[str, str]) -> dict[str, str]:
        """Turn off key agents and git's helpers. They would act as the user with no file to read."""
        if self._loop.sandbox == "off":
            return environment
        closed = [path for path in _VARIABLES if not self._is_exposed(path)]
        dropped = {name for path in closed for name in _VARIABLES[path]}
        left = {name: value for name, value in environment.items() if name not in dropped}
        settings = {"commit.gpgsign": "false"} if self._repo.signs else {}  # tests that commit would lack the key
        if _GIT in closed and any(fnmatchcase(key, "credential.*helper") for key in self._repo.config):
            settings["credential.helper"] = ""
        for number, (key, value) in enumerate(settings.items(), int(left.get("GIT_CONFIG_COUNT") or 0)):
            left |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
            left["GIT_CONFIG_COUNT"] = str(number + 1)
        return left

    def hint(self, said: str, workspace: Path) -> str:
        """Name the key that opens what a failed command seems to have run into, or nothing."""
        home = str(self._home.folder.resolve())
        said = re.sub(r"(~|\$HOME|\$\{HOME\})(?=/)", lambda _: home, said).replace(str(self._home.folder), home)
        hidden = [*self._keys(), *self._named(self._loop.hide)]
        met = [str(path) for path in hidden if re.search(re.escape(str(path)) + r"(?![\w-])", said)]
        met += [path for path, sign in _NO_LOGIN.items() if re.search(sign, said) and self._home.find([path])]
        if path := next((path for path in met if not self._is_exposed(path)), None):
            if path.startswith(f"{home}/"):
                path = f"~{path.removeprefix(home)}"
            return f"[the sandbox hides {path}; `expose: [{path}]` in the loop shows it]"
        outside = rf"(?<![\w.])(?!{re.escape(str(workspace))})/\w+/"
        lines = said.split("\n")
        if _READ_ONLY.search(said) or any(_DENIED.search(line) and re.search(outside, line) for line in lines):
            return "[in the sandbox, paths outside the workspace are read-only; `writable` in the loop opens one]"
        return ""

    def writable(self) -> list[Path]:
        """The folders outside the workspace that installs and tests need."""
        return list(filter(Path.is_dir, [*self._home.caches(), *self._named(self._loop.writable, make=True)]))

    def hides_keys(self) -> bool:
        return bool(self._keys() or self._loop.hide)

    def _keys(self) -> list[Path]:
        return [*self._home.keys(self._repo.common / "config"), *self._home.clients()]

    def _local_remotes(self) -> list[str]:
        settings = self._repo.config.items()
        urls = (url for key, url in settings if key.startswith("remote.") and key.endswith((".url", ".pushurl")))
        return [os.path.join(self._repo.root, url.removeprefix("file://")) for url in urls]

    def _exposed(self) -> list[str]:
        return [*self._loop.expose, *(["$SSH_AUTH_SOCK"] if self._is_exposed(_SSH) else [])]

    def _is_exposed(self, path: str) -> bool:
        return self._absolute(path) in map(self._absolute, (*self._loop.expose, *self._loop.writable))

    def _named(self, patterns: Sequence[str], *, make: bool = False) -> list[Path]:
        paths = []
        for path in map(self._absolute, patterns):
            missing = f"{path}/" if make and set(path).isdisjoint("*?$") else path
            paths += [path] if os.path.exists(path) else glob.glob(path, include_hidden=True) or [missing]
        return self._home.find(paths)

    def _absolute(self, path: str) -> str:
        return os.path.realpath(self._repo.root / self._home.expand(path))


def _all(access: Access, paths: Iterable[Path]) -> dict[Path, Access]:
    return dict.fromkeys(paths, access)


def _without(rules: Rules, folders: Sequence[Path]) -> dict[Path, Access]:
    return {path: access for path, access in rules.items() if not any(map(path.is_relative_to, folders))}
