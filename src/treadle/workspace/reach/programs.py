"""What the programs on PATH, and those that a loop names, need of the person's folders in order to run."""

import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from treadle.workspace.reach.home import MOVED, SYSTEM, Home

# A version manager's program chooses what to run, so no link leads there.
_TOOLCHAINS = (
    *(".pyenv", ".rbenv", ".nodenv", ".goenv", ".jenv", ".rvm", ".rubies", ".nvm", ".volta", ".fnm", ".asdf"),
    *(".rustup", ".sdkman/candidates", ".jdks", ".ghcup", ".opam", ".juliaup", ".mix/archives", ".dotnet/tools"),
    *(".cargo/bin", ".cargo/env", ".local/bin", ".local/lib", ".local/pipx/venvs", ".gem/ruby", ".nix-profile"),
    *(f".local/share/{path}" for path in ("uv/python", "uv/tools", "pipx/venvs", "gem/ruby", "fnm", "pnpm/global")),
    *(f".local/share/mise/{name}" for name in ("installs", "shims", "plugins")),
    *(f".docker/{name}" for name in ("cli-plugins", "contexts/meta", "run", "desktop/docker.sock")),
    *(".colima/default/docker.sock", ".orbstack/run", ".config/git/ignore", ".config/git/attributes", "Library/Python"),
)
_VARIABLES = (
    *("PYENV_ROOT", "RBENV_ROOT", "NVM_DIR", "FNM_DIR", "VOLTA_HOME", "ASDF_DIR", "ASDF_DATA_DIR", "MISE_DATA_DIR"),
    *("RUSTUP_HOME", "SDKMAN_CANDIDATES_DIR", "UV_PYTHON_INSTALL_DIR", "VIRTUAL_ENV", "CONDA_PREFIX", "JAVA_HOME"),
    *("GOROOT", "DOTNET_ROOT", "ANDROID_HOME", "ANDROID_SDK_ROOT", "PLAYWRIGHT_BROWSERS_PATH", "PIP_FIND_LINKS"),
    *("PYTHONPATH", "NODE_PATH", "CLASSPATH", "GEM_HOME", "GEM_PATH", "PERL5LIB", "LD_LIBRARY_PATH", "PKG_CONFIG_PATH"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "PIP_CERT"),
    *("GIT_SSL_CAINFO", "CARGO_HTTP_CAINFO"),
)
_PROGRAM_FOLDERS = ("bin", "sbin", "shims", "libexec")
_BESIDE_PROGRAMS = ("lib", "lib64", "libexec", "share", "include")
# A folder with one of these holds an installation and nothing else: of Python, conda, Java, Go, Maven or Gradle.
_INSTALLATIONS = ("pyvenv.cfg", "conda-meta", "lib/jvm.cfg", "pkg/tool", "bin/m2.conf", "lib/plugins")
_SYSTEM_PROGRAMS = ("/usr/bin", "/usr/sbin", "/bin", "/sbin")
_SCRIPT_START = 2**12
PATH_IN_TEXT = re.compile(r"(?<![\w.+@-])(?:~|\$HOME|\$\{HOME\})?/[\w.+@/-]+")
# A path where a shell would run it, or the script of an interpreter. A file that is only read is not a program.
_STARTED = re.compile(
    r"""(?m)(?:^|[;&|(`!=]|(?<![\w.-])(?:exec|env|then|else|do|command|nice|"""
    r"""((?:ba|da|z)?sh|python[\d.]*|node|ruby|bun|tsx|jar|source|(?:^|(?<=[;&|] ))\.))["']?"""
    rf"""(?:[ \t]+-[\w-]+)*[ \t])[ \t]*(?:["'](/[^"'$\n]+)["']|["']?({PATH_IN_TEXT.pattern}))"""
)


class Programs:
    """Follows links, and the programs that scripts start, from each program to its installation."""

    def __init__(self, home: Home, checkouts: Sequence[Path]) -> None:
        self.needs: set[Path] = set()
        self._home = home
        self._checkouts = checkouts
        self._followed: set[str] = set()
        # A folder of programs may lie in one of these, which is not its installation for that.
        general = [*home.folders, *map(home.theirs, (".local", *MOVED.values())), *checkouts]
        self._general = {place for path in general for one in (path, path.resolve()) for place in (one, *one.parents)}

    def add_toolchains(self) -> None:
        home = self._home
        usual = [*map(home.theirs, _TOOLCHAINS), *(folder / path for folder in home.folders for path in _TOOLCHAINS)]
        self._add(*dict.fromkeys(usual))
        named = home.existing(path for name in _VARIABLES for path in home.environment.get(name, "").split(os.pathsep))
        self._add(*(path for path in named if not any(map(path.is_relative_to, self._checkouts))))
        docker = home.environment.get("DOCKER_HOST", "").removeprefix("unix://")
        self._add(*home.existing((docker, "$XDG_RUNTIME_DIR/docker.sock")))

    def add_path(self) -> None:
        for folder in self._home.existing(dict.fromkeys(self._home.environment.get("PATH", "").split(os.pathsep))):
            if str(folder) in _SYSTEM_PROGRAMS or str(folder).startswith("/mnt/c/"):  # WSL lists Windows's here
                continue
            self._add(folder)
            self._add_installation(folder)
            self._add_installation(folder.resolve())
            with suppress(OSError):
                for entry in os.scandir(folder):
                    if entry.is_symlink() or (folder.name != "shims" and not f"{folder}/".startswith(SYSTEM)):
                        self._follow(entry.path)

    def add_treadle(self) -> None:
        """Add this Python and its packages, since an agent may call Treadle."""
        self._follow(sys.executable)
        self._add(Path(__file__).parents[2], Path(sys.prefix), Path(sys.base_prefix))
        searched = self._home.existing(sys.path[not sys.flags.safe_path :])  # the first is only where it was started
        self._add(*(path for path in searched if not any(map(path.is_relative_to, self._checkouts))))

    def add_started_by(self, script: str) -> None:
        """Add the programs that a command or a script starts by their paths."""
        at = 0
        while found := _STARTED.search(script, at):
            interpreter, path = found[1], self._home.expand(found[2] or found[3])
            # People keep their keys in the files that their scripts source, so only a project's script counts.
            is_the_projects = path.endswith(".sh") and any(map(Path(path).is_relative_to, self._checkouts))
            is_started = is_the_projects if interpreter in (".", "source") else interpreter or os.access(path, os.X_OK)
            if is_started and os.path.isfile(path):
                self._follow(os.path.normpath(path))
            at = found.start(2 if found[2] else 3) + 1  # it may be an interpreter itself

    def _follow(self, program: str) -> None:
        folder = os.path.dirname(program)
        if program in self._followed or folder in _SYSTEM_PROGRAMS:
            return
        self._followed.add(program)
        self._add(Path(program))
        self._add_installation(Path(folder))
        with suppress(OSError):
            if os.path.islink(program):
                self._follow(os.path.normpath(os.path.join(os.path.realpath(folder), os.readlink(program))))
            elif os.path.isfile(program):
                with open(program, "rb") as file:
                    start = file.read(_SCRIPT_START)
                self.add_started_by(os.fsdecode(start) if b"\0" not in start else "")

    def _add_installation(self, folder: Path) -> None:
        """Add what belongs to the programs of a folder."""
        if f"{folder}/" in self._followed:
            return
        self._followed.add(f"{folder}/")
        prefix, data = folder.parent, self._home.theirs(".local/share")
        if "node_modules" in folder.parts:
            self._add(Path(*folder.parts[: folder.parts.index("node_modules") + 1]))
        elif folder.name in _PROGRAM_FOLDERS and prefix not in self._general:
            is_whole = any(os.path.exists(prefix / sign) for sign in _INSTALLATIONS)
            self._add(*([prefix] if is_whole else [folder, *(prefix / name for name in _BESIDE_PROGRAMS)]))
            if is_whole:
                self._follow(str(folder / "python"))
        elif folder.is_relative_to(data):  # where installers unpack one program
            self._add(folder)

    def _add(self, *paths: Path) -> None:
        self.needs.update(path for path in paths if path not in self._general and os.path.lexists(path))
