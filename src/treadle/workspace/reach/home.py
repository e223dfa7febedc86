"""The person's home folder, and the places that their variables have moved out of it."""

import os
import pwd
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from string import Template

# What each variable moves, by its usual place. In the sandbox it names that place in the sandbox's own home folder.
MOVED = {
    "XDG_CONFIG_HOME": ".config",
    "XDG_CACHE_HOME": ".cache",
    "XDG_DATA_HOME": ".local/share",
    "XDG_STATE_HOME": ".local/state",
    "CARGO_HOME": ".cargo",
    "GOPATH": "go",
    "GOMODCACHE": "go/pkg/mod",
    "GRADLE_USER_HOME": ".gradle",
    "DOCKER_CONFIG": ".docker",
    "HF_HOME": ".cache/huggingface",
    "GIT_CONFIG_GLOBAL": ".gitconfig",
    "NPM_CONFIG_USERCONFIG": ".npmrc",
    "npm_config_userconfig": ".npmrc",
    "PIP_CONFIG_FILE": ".config/pip/chosen.conf",
    "UV_CONFIG_FILE": ".config/uv/chosen.toml",
}
_DEFAULTS = {**MOVED, "CLAUDE_CONFIG_DIR": ".claude", "CODEX_HOME": ".codex", "GEMINI_CLI_HOME": ""}
# These are private wherever they lie.
_PRIVATE = (
    *("XDG_RUNTIME_DIR", "SSH_AUTH_SOCK", "GNUPGHOME", "PASSWORD_STORE_DIR", "NETRC", "PGPASSFILE", "KUBECONFIG"),
    *("GH_CONFIG_DIR", "GLAB_CONFIG_DIR", "AWS_SHARED_CREDENTIALS_FILE", "AZURE_CONFIG_DIR", "CLOUDSDK_CONFIG"),
    *("GOOGLE_APPLICATION_CREDENTIALS", "SOPS_AGE_KEY_FILE", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"),
)
SYSTEM = tuple(f"/{name}/" for name in ("usr", "bin", "sbin", "lib", "etc", "opt", "dev", "proc", "sys", "nix", "gnu"))


class Home:
    def __init__(self, environment: Mapping[str, str]) -> None:
        self.folder = Path.home()
        self.environment = environment
        self.expand = cache(self._expand)
        self.theirs = cache(self._theirs)
        self.inside = cache(self._inside)
        defaults = {name: str(self.folder / path) for name, path in _DEFAULTS.items()}
        self._variables = defaults | {name: value for name, value in environment.items() if value}
        moved = ((inside, environment.get(name, "").partition(os.pathsep)[0]) for name, inside in MOVED.items())
        self._moved = sorted(((inside, Path(to)) for inside, to in moved if os.path.isabs(to)), reverse=True)

    @cached_property
    def folders(self) -> list[Path]:
        """This one, and the account's own where HOME names another: ssh and Java go by that."""
        with suppress(KeyError):
            return list(dict.fromkeys([self.folder, Path(pwd.getpwuid(os.getuid()).pw_dir)]))
        return [self.folder]

    @cached_property
    def private(self) -> list[Path]:
        """The real paths of all that is the person's own, in the home folder or moved out of it."""
        named = [path for name in _PRIVATE for path in self.environment.get(name, "").split(os.pathsep)]
        places = [*self.folders, *(place for _, place in self._moved), f"/run/user/{os.getuid()}", *named, *self._bus()]
        found = (*self.find(map(str, places)), *self._linked_away())
        # A service's home folder may be / or /usr/sbin, and a variable may name /dev/null.
        return [path for path in found if len(path.parts) > 1 and not _is_the_systems(path)]

    def shown(self, path: Path) -> str:
        """Write a path as a person would."""
        base = next((base for base in (self.folder, self._real) if path.is_relative_to(base)), None)
        return str("~" / path.relative_to(base)) if base else str(path)

    def find(self, paths: Iterable[str]) -> list[Path]:
        return [Path(os.path.realpath(path)) for path in self.existing(paths)]

    def existing(self, paths: Iterable[str]) -> list[Path]:
        """Those that exist, with no link followed. One that ends with a slash is made if it is missing."""
        found = []
        for path in (path for path in map(self.expand, paths) if path.startswith("/") and "\0" not in path):
            if path.endswith("/") and not os.access(path, os.F_OK):
                with suppress(OSError):
                    os.makedirs(path)
            if os.access(path, os.F_OK):
                found.append(Path(os.path.normpath(path)))
        return found

    @cached_property
    def _real(self) -> Path:
        return self.folder.resolve()

    def _inside(self, path: Path) -> str | None:
        """Give a path's usual place in a home folder, if it is of this one."""
        for inside, place in (*self._moved, ("", self.folder), ("", self._real)):
            if path == place or str(path).startswith(f"{place}/"):
                return os.path.normpath(os.path.join(inside, path.relative_to(place)))
        return None

    def _theirs(self, inside: str) -> Path:
        """Find where the person has what is usually at this place in a home folder."""
        for usual, place in self._moved:
            if f"{inside}/".startswith(f"{usual}/"):
                return place / inside.removeprefix(usual).lstrip("/")
        return self.folder / inside

    def _expand(self, path: str) -> str:
        return os.path.expanduser(Template(path).safe_substitute(self._variables))

    def _bus(self) -> Iterator[str]:
        for address in self.environment.get("DBUS_SESSION_BUS_ADDRESS", "").split(";"):
            yield address.partition("path=")[2].partition(",")[0]

    def _linked_away(self) -> Iterator[Path]:
        """Find where settings lie that are only links here, as when ~/.ssh is on another disk."""
        for folder, start in ((self.folder, "."), (self.theirs(".config"), "")):
            with suppress(OSError):
                links = [
                    entry.path for entry in os.scandir(folder) if entry.name.startswith(start) and entry.is_symlink()
                ]
                yield from (path for path in self.find(links) if not f"{path}/".startswith(SYSTEM))


def _is_the_systems(path: Path) -> bool:
    return f"{path}/".startswith(SYSTEM) and (len(path.parts) <= 2 or path.name in ("bin", "sbin", "null", "local"))
