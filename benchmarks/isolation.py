"""An environment in which `treadle init` can meet a real project, and no real agent."""

import os
import re
import shlex
import shutil
from pathlib import Path

from treadle.agents import CLIENTS

TOOLS = "git bwrap sh bash env basename cat cp dirname grep ls mkdir mv readlink rm sed touch true uname"
TOOLS += " node npm pnpm uv"
SETTINGS = re.compile(
    r"LANG|SSL_CERT_\w+|PIP_(CERT|INDEX_URL)|UV_DEFAULT_INDEX|"
    r"NODE_EXTRA_CA_CERTS|(?i:npm_config_registry|https?_proxy|no_proxy)"
)


def isolate(home: Path, python: str, tools: list[str]) -> None:
    """Leaves only named programs on PATH, and no model's variables, so that no real agent can be found or paid for."""
    (home / "bin").mkdir()
    for name in {*TOOLS.split(), *tools}:
        if name in CLIENTS or "/" in name or (name in tools and not shutil.which(name)):
            raise SystemExit(f"--tool {name}: give the name of a program on PATH that is not an agent")
        if name not in ("python", "python3") and (program := shutil.which(name)):
            (home / "bin" / name).symlink_to(os.path.abspath(program))
    for name in ("python", "python3"):  # by way of a link, Python would lose its virtual environment
        (home / "bin" / name).write_text(f'#!/bin/sh\nexec {shlex.quote(os.path.abspath(python))} "$@"\n')
        (home / "bin" / name).chmod(0o755)
    for name in set(os.environ) - {"HOME", "XDG_CACHE_HOME", "GIT_CONFIG_NOSYSTEM"}:
        if not SETTINGS.fullmatch(name):
            del os.environ[name]
    os.environ.update(PATH=str(home / "bin"), NO_COLOR="1", UV_PYTHON=os.path.abspath(python))
    (home / ".gitconfig").write_text("[user]\nname = Bench\nemail = bench@example.com\n")
