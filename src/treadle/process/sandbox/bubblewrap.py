"""The rules as mounts, in namespaces of the command's own."""

import os
import shutil
import sys
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from treadle.process.sandbox.rules import Rules, outermost_first

_ROOT = Path("/")
_EMPTY = Path(__file__).with_name("empty")
# Root would otherwise keep the right to undo the mounts.
_BASICS = ("--unshare-pid", "--die-with-parent", "--cap-drop", "CAP_SYS_ADMIN")
_SSH_INCLUDES = "/etc/ssh/ssh_config.d"


def wrapper(rules: Rules, *options: str) -> list[str]:
    argv = [shutil.which("bwrap") or "bwrap", *_BASICS, *options]
    argv += ["--bind" if rules.get(_ROOT) == "write" else "--ro-bind", "/", "/"]
    argv += ["--dev-bind", "/dev", "/dev", "--proc", "/proc"]
    if os.getuid() and os.path.isdir(_SSH_INCLUDES):  # root's files belong to nobody in here, which ssh refuses
        argv += ["--tmpfs", _SSH_INCLUDES]
    emptied = []
    for path, access in outermost_first(rules):
        if path.is_symlink():
            argv += ["--symlink", os.readlink(path), str(path)] if access != "hidden" else []
        elif access == "hidden" and path.is_dir():
            argv += ["--tmpfs", str(path)]
            emptied += ["--remount-ro", str(path)]  # last, once all that is shown in it has its place
        elif access == "hidden":
            argv += ["--ro-bind", str(_EMPTY), str(path)]
        elif path != _ROOT:
            argv += ["--bind-try" if access == "write" else "--ro-bind-try", str(path), str(path)]
    if "abstract=" in os.environ.get("DBUS_SESSION_BUS_ADDRESS", ""):  # no mount hides such a socket
        return [*argv, *emptied, "--", *landlock_script(), "scope", "--"]
    return [*argv, *emptied, "--"]


def landlock_script() -> list[str]:
    return [sys.executable, "-IS", str(Path(__file__).with_name("landlock.py"))]


def stays_as_parent(argv: Sequence[str]) -> bool:
    """The other kinds become the command."""
    return "--die-with-parent" in argv


def hidden_folders(argv: Sequence[str]) -> list[str]:
    return [path for option, path in pairwise(argv) if option == "--tmpfs"]


def lets_bubblewrap_nest(argv: Sequence[str]) -> bool:
    """Whether a client could start a sandbox of its own inside this one. Root has lost the right that it would use."""
    return stays_as_parent(argv) and os.getuid() != 0
