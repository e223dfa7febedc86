"""The rules as mounts, in namespaces of the command's own."""

import os
import shutil
from collections.abc import Sequence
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
    for path, access in outermost_first(rules):
        if access == "hidden":
            argv += ["--tmpfs", str(path)] if path.is_dir() else ["--ro-bind", str(_EMPTY), str(path)]
        elif path != _ROOT:
            argv += ["--bind-try" if access == "write" else "--ro-bind-try", str(path), str(path)]
    return [*argv, "--"]


def stays_as_parent(argv: Sequence[str]) -> bool:
    """The other kinds become the command."""
    return "--die-with-parent" in argv
