"""What agents, checks and `setup` can reach of this machine, and which key of the loop opens the rest.

What is the person's is hidden as a whole, and each thing that a command sees of it is named by one of the files here.
"""

import glob
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cache, cached_property
from pathlib import Path
from typing import Literal

from treadle.git.repo import Repo
from treadle.model.loop import AgentSpec, Loop
from treadle.process.sandbox.rules import Access, Rules, access_to, is_under, way_to
from treadle.workspace.reach import caches, checkouts, clients, settings
from treadle.workspace.reach.home import Home
from treadle.workspace.reach.own_home import Furniture, OwnHome
from treadle.workspace.reach.programs import PATH_IN_TEXT, Programs

# "own setup" is `setup` on a tree that no agent has changed.
Who = AgentSpec | Literal["check", "setup", "own setup"]

_TEMPORARY: tuple[str, ...] = ("/tmp", "/var/tmp", "/run/lock")
if sys.platform == "darwin":
    _TEMPORARY += ("/var/folders",)
# Logins that are no file, each by the path whose `expose` gives it back.
_SSH, _GIT, _BUS = "~/.ssh", "~/.git-credentials", "$XDG_RUNTIME_DIR/bus"
_VARIABLES = {
    _SSH: ("SSH_AUTH_SOCK", "SSH_ASKPASS"),
    _GIT: ("GIT_ASKPASS", "VSCODE_GIT_IPC_HANDLE"),
    _BUS: ("DBUS_SESSION_BUS_ADDRESS",),
}
_NO_LOGIN = {
    _SSH: r"Permission denied \(publickey|Host key verification failed",
    _GIT: r"could not read (Username|Password)",
    "~/.aws": r"Unable to locate credentials|NoCredentialsError",
    "~/.npmrc": r"\bE401\b|ENEEDAUTH",
}
_READ_ONLY = re.compile(r"(?i:read-only file system)|\bEROFS\b")
_DENIED = re.compile(r"(?i:permission denied|operation not permitted)|\bEACCES\b")
_MOST_NAMED = 200


class Reach:
    def __init__(self, repo: Repo, loop: Loop, worktrees: Sequence[Path], *, only_grants: bool = False) -> None:
        """`only_grants`: a folder with something hidden in it can take no new file."""
        self.home = Home(os.environ)
        self._repo = repo
        self._loop = loop
        self._worktrees = worktrees
        self._only_grants = only_grants
        self._state_of = cache(lambda agent: clients.state_of(agent, self.home, repo.root))
        self._way_to_tool = cache(way_to)
        self._needs_of = cache(self._agents_needs)

    def prepare(self, who: Who, home: OwnHome, around: Rules, own: Rules, more: Sequence[Path] = ()) -> Rules:
        """Furnish the home folder for one command, and work out what that may read and write.

        `around` are the rules for the checkout, and no key of the loop opens what `own` hides. `more` is exposed too.
        """
        loop, theirs = self._loop, self.home
        exposed, opened = [*self._named(self._exposed()), *more], self._named(loop.writable, make=True)
        rules = self._closed(who, but=[*exposed, *opened]) | dict(around)
        hide = theirs.find(map(str, self._named(loop.hide))) if who != "own setup" else []
        readable, writable = self._granted(who)
        if hide:
            readable, writable = ([p for p in each if not is_under(p.resolve(), hide)] for each in (readable, writable))
        downloads = theirs.existing(str(theirs.theirs(one.cache)) for one in caches.BORROWED)
        _open(rules, [*readable, *downloads], "read", self._way_to_tool)
        _open(rules, writable, "write")
        rules = _without(rules, hide) | dict.fromkeys(hide, "hidden")
        _open(rules, exposed, "read")
        _open(rules, opened, "write")

        linked = [*readable, *writable, *exposed, self._repo.root]
        state = [*writable, *opened] if who != "own setup" else opened
        copies = {path: text for path, text in self._settings.items() if not is_under(theirs.theirs(path), hide)}
        home.furnish(Furniture(self._by_place(state), self._by_place(linked), copies))
        guarded = [path for path, access in own.items() if access == "hidden"]
        return _without(rules, guarded) | dict(own) | {home.folder: "write", home.shared: "write"}

    def own_home(self, folder: Path, shared: Path) -> OwnHome:
        return OwnHome(folder, shared, self.home, lambda: self._borrowed)

    def environment(self, environment: Mapping[str, str], home: OwnHome, *, logins: bool) -> dict[str, str]:
        """Turn an environment towards a home folder of our own.

        Without `logins`, key agents and git's helpers are off. They would act as the user with no file to read.
        """
        left = home.variables(environment, self._is_exposed)
        if logins:
            return left
        closed = [path for path in _VARIABLES if not self._is_exposed(path)]
        left = {name: value for name, value in left.items() if not any(name in _VARIABLES[path] for path in closed)}
        given = {"commit.gpgsign": "false"} if self._repo.signs else {}  # tests that commit would lack the key
        if _GIT in closed and any(fnmatchcase(key, "credential.*helper") for key in self._repo.config):
            given["credential.helper"] = ""
        for number, (key, value) in enumerate(given.items(), int(left.get("GIT_CONFIG_COUNT") or 0)):
            left |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
            left["GIT_CONFIG_COUNT"] = str(number + 1)
        return left

    def hint(self, said: str, slot: Path) -> str:
        """Name the key that opens what a failed command seems to have run into, or nothing."""
        if met := self.hidden_paths_in(said, slot):
            path = self.home.shown(met[0])
            return f"[the sandbox hides {path}; `expose: [{path}]` in the loop shows it, and `writable` opens it]"
        outside = rf"(?<![\w.])(?!{re.escape(str(slot))})/\w+/"
        lines = said.split("\n")
        if _READ_ONLY.search(said) or any(_DENIED.search(line) and re.search(outside, line) for line in lines):
            return "[in the sandbox, paths outside the workspace are read-only; `writable` in the loop opens one]"
        return ""

    def hidden_paths_in(self, said: str, slot: Path) -> list[Path]:
        """The person's files that a text names, and that a check cannot see."""
        theirs, met = self.home, []
        for named in list(dict.fromkeys(PATH_IN_TEXT.findall(said.replace(str(slot / "home"), "~"))))[:_MOST_NAMED]:
            path = Path(os.path.normpath(theirs.expand(named.rstrip("."))))
            if inside := theirs.inside(path):
                path = theirs.theirs(inside)
            if not path.is_relative_to(slot.parents[2]):
                met += [one for one in (path, path.parent) if os.path.exists(one)][:1]
        met += (path for name, sign in _NO_LOGIN.items() if re.search(sign, said) for path in theirs.existing([name]))
        if not met:
            return []
        named = self._named([*self._exposed(), *self._loop.writable])
        rules = self._closed("check", but=named) | checkouts.view_of(self._repo, self._loop.keep)
        _open(rules, [*self._granted("check")[0], *named], "read")
        rules |= dict.fromkeys(theirs.find(map(str, self._named(self._loop.hide))), "hidden")
        # A folder that has something shown in it, such as the checkout, was not what was missed.
        around = {folder for path, access in rules.items() if access != "hidden" for folder in path.parents}
        ours = (".", *caches.OWN, *caches.SHARED)
        met = [path for path in dict.fromkeys(met) if path.resolve() not in around and theirs.inside(path) not in ours]
        return [path for path in met if access_to(path.resolve(), rules) == "hidden"]

    def hidden_places(self) -> list[Path]:
        """The outermost folders that `expose` could open, but for those of the desktop and of key agents."""
        theirs = self.home
        places = {*theirs.find(["~", "$XDG_CONFIG_HOME", "$XDG_DATA_HOME"]), *self._other_projects}
        outermost = sorted(path for path in places if not is_under(path.parent, places))
        return [*outermost, *theirs.find(["$XDG_CACHE_HOME"]), self._repo.root]

    def parts_of(self, folder: Path) -> list[Path]:
        """What `expose` could open in a folder, one by one."""
        with suppress(OSError):
            return [path for path in sorted(folder.iterdir()) if self.home.inside(path) not in caches.OWN]
        return []

    def writable(self) -> list[Path]:
        """The folders outside the workspace that installs and tests need, where only a client's sandbox is in force."""
        found = self.home.existing(map(str, map(self.home.theirs, (".npm", *caches.SHARED, *caches.LASTING))))
        opened = self._named(self._loop.writable, make=True)
        return list(filter(Path.is_dir, [*self.home.find(["$XDG_CACHE_HOME/"]), *found, *opened]))

    @cached_property
    def temporary_folder_is_divided(self) -> bool:
        """Whether something of the person's that must be hidden lies in it."""
        temporary = [Path(tempfile.gettempdir()).resolve()]
        places = (*self._worktrees, self._repo.common, *filter(Path.is_dir, self.home.private))
        return any(is_under(place.parent, temporary) for place in places)

    def guarded_elsewhere(self) -> list[Path]:
        return [path for project in self._other_projects for path in checkouts.guarded_in(project)]

    def _closed(self, who: Who, but: Sequence[Path]) -> dict[Path, Access]:
        """The rules before anything is shown. The loop opens the folders in `but`, and so all that is in them."""
        rules: dict[Path, Access] = dict.fromkeys(self.home.find(self._local_remotes()), "read")
        rules = {path: access for path, access in rules.items() if not is_under(path, self.home.private)}
        opened = {path.resolve() for path in but}
        private = [path for path in (*self.home.private, *self._other_projects) if not is_under(path.parent, opened)]
        private += self._worktrees
        rules |= dict.fromkeys(filter(os.path.exists, private), "read" if who == "own setup" else "hidden")
        return rules | dict.fromkeys(self.home.find([*_TEMPORARY, tempfile.gettempdir()]), "write")

    def _granted(self, who: Who) -> tuple[list[Path], list[Path]]:
        """What a command may read and write of the person's with no key of the loop."""
        theirs = self.home
        if who == "own setup":
            folders = (Path(folder) for folder in theirs.environment.get("PATH", "").split(os.pathsep))
            prefixes = (str(folder.parent) for folder in folders if folder.name in ("bin", "shims"))
            installed = {*filter(Path.is_dir, self._needs), *theirs.existing(prefixes)}
            too_wide = theirs.existing(("/", "/usr", "~", "~/.local"))
            return [theirs.folder], [p for p in installed if p not in too_wide and not is_under(p, self._worktrees)]
        readable = [*self._needs, *theirs.existing(self._of_git)]
        if isinstance(who, AgentSpec):
            return [*readable, *self._needs_of(who)], theirs.existing(self._state_of(who))
        return readable, []

    @cached_property
    def _needs(self) -> list[Path]:
        programs, loop = Programs(self.home, self._worktrees), self._loop
        programs.add_toolchains()
        programs.add_path()
        programs.add_treadle()
        commands = (*loop.check, *loop.hidden_check, *loop.setup, *loop.reset)
        programs.add_started_by(self._script_of(commands))
        return [path for path in programs.needs if not is_under(path.parent, programs.needs) or path.is_symlink()]

    def _agents_needs(self, agent: AgentSpec) -> list[Path]:
        programs = Programs(self.home, self._worktrees)
        programs.add_started_by(self._script_of([" ".join([agent.command, *agent.args])]))
        return list(programs.needs)

    def _script_of(self, commands: Iterable[str]) -> str:
        return "\n".join(commands).replace("$TREADLE_CHECKOUT", str(self._repo.root))

    @cached_property
    def _of_git(self) -> list[str]:
        of_git = (self._repo.config.get(f"core.{kind}file", "") for kind in ("excludes", "attributes"))
        return [*of_git, *checkouts.borrowed_objects(self._repo), str(self._repo.hooks)]

    @cached_property
    def _borrowed(self) -> list[caches.Borrowed]:
        def is_used(manifest: str) -> bool:
            return not manifest or bool(self._repo.git.run("ls-files", "--", f":(glob)**/{manifest}"))

        return [one for one in caches.BORROWED if self.home.theirs(one.cache).is_dir() and is_used(one.manifest)]

    @cached_property
    def _settings(self) -> dict[str, str]:
        listed = os.fsdecode(self._repo.git.try_run("config", "--global", "--includes", "--list", "-z").stdout)
        of_git = settings.git_settings(listed.split("\0")[:-1], helpers=self._is_exposed(_GIT))
        return {".gitconfig": of_git, **dict(settings.settings_of(self.home))}

    @cached_property
    def _other_projects(self) -> list[Path]:
        projects = checkouts.other_projects(self._repo, self._worktrees)
        if self._only_grants and not self.temporary_folder_is_divided:  # it is to stay writable
            return [path for path in projects if not is_under(path, self.home.find([tempfile.gettempdir()]))]
        return projects

    def _by_place(self, paths: Iterable[Path]) -> dict[str, Path]:
        """Those of the person's home folder, by their places in it."""
        places = {self.home.inside(path): path for path in paths}
        return {place: path for place, path in places.items() if place}

    def _local_remotes(self) -> list[str]:
        given = self._repo.config.items()
        urls = (url for key, url in given if key.startswith("remote.") and key.endswith((".url", ".pushurl")))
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
        return self.home.existing(paths)

    def _absolute(self, path: str) -> str:
        return os.path.normpath(self._repo.root / self.home.expand(path))


def _open(
    rules: dict[Path, Access], paths: Iterable[Path], access: Access, way: Callable[[Path], list[Path]] = way_to
) -> None:
    """Give access to these paths, and show the links on the way to them. None loses any."""
    for path in paths:
        *links, real = way(path)
        rules.update((link, "read") for link in links if access_to(link, rules) == "hidden")
        if (access == "write" or access_to(real, rules) == "hidden") and os.path.exists(real):
            rules[real] = access


def _without(rules: Rules, folders: Sequence[Path]) -> dict[Path, Access]:
    closed = set(folders)
    return {path: access for path, access in rules.items() if not is_under(path, closed)}
