"""bubblewrap takes away only what a verdict rests on. The home folder, caches and the network stay."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from treadle.errors import TreadleError
from treadle.process.tool import run_tool
from treadle.text import one_line

# Root would otherwise keep the right to undo the mounts.
_BASICS = ("--dev-bind", "/", "/", "--unshare-pid", "--proc", "/proc", "--die-with-parent", "--cap-drop")
_DROPPED = "CAP_SYS_ADMIN"
FIX = "on Linux, install bubblewrap (`apt install bubblewrap`); on Ubuntu 24.04 it also needs an AppArmor profile"


@dataclass(frozen=True)
class Sandbox:
    program: str | None
    why_not: str = ""

    @classmethod
    def choose(cls, setting: str) -> "Sandbox":
        if setting == "off":
            return cls(None, "the loop says `sandbox: off`")
        sandbox = _probe()
        if setting == "require" and not sandbox.program:
            raise TreadleError(f"the loop requires the sandbox, but {sandbox.why_not}", FIX)
        return sandbox

    def describe(self, *, here: bool = False) -> str:
        if here:
            return "the agent works in your checkout; the checks run in a workspace" + (
                ", sandboxed" if self.program else ""
            )
        if self.program:
            return "sandbox on (bubblewrap): agents and checks cannot change your checkout or see the ledger"
        return f"no sandbox ({self.why_not}): the gates hold, and a change to your checkout is reported"

    def wrapper(self, *, read_only: Sequence[Path], writable: Sequence[Path], hidden: Sequence[Path]) -> list[str]:
        """The arguments to put before a command. Later mounts win, so writable folders may lie in read-only ones."""
        if not self.program:
            return []
        argv = [self.program, *_BASICS, _DROPPED]
        for flag, paths in (("--ro-bind-try", read_only), ("--bind", writable)):
            for path in paths:
                argv += [flag, str(path), str(path)]
        for path in hidden:
            if path.is_dir():
                argv += ["--tmpfs", str(path)]
        return [*argv, "--"]


@cache
def _probe() -> Sandbox:
    program = shutil.which("bwrap")
    if not program:
        return Sandbox(None, "bubblewrap is not installed")
    tried = run_tool([program, *_BASICS, _DROPPED, "/bin/sh", "-c", ":"], timeout=20)
    if tried.exit_code:
        return Sandbox(None, f"bubblewrap cannot run here: {one_line(tried.stderr.decode(errors='replace'))}")
    return Sandbox(program)
