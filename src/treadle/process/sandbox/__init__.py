"""The sandbox that this machine offers. Each kind is one file here, and enforces the same rules."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from treadle.errors import TreadleError
from treadle.process.sandbox import bubblewrap, seatbelt
from treadle.process.sandbox.rules import Rules, outermost_first
from treadle.process.tool import run_tool
from treadle.text import one_line

FIX = "on Linux, install bubblewrap (`apt install bubblewrap`), or use a kernel with Landlock (5.19 or later)"
BUBBLEWRAP, LANDLOCK, SEATBELT = "bubblewrap", "Landlock", "sandbox-exec"


def _landlock(rules: Rules) -> list[str]:
    pairs = (word for path, access in outermost_first(rules) for word in (access, str(path)))
    return [*bubblewrap.landlock_script(), *pairs, "--"]


_KINDS: dict[str, Callable[[Rules], list[str]]] = {
    BUBBLEWRAP: bubblewrap.wrapper,
    LANDLOCK: _landlock,
    SEATBELT: seatbelt.wrapper,
}


@dataclass(frozen=True)
class Sandbox:
    kind: str | None
    why_not: str = ""  # why there is none, or why it is not bubblewrap

    @classmethod
    def choose(cls, setting: str, network: str = "host") -> "Sandbox":
        sandbox = cls(None, "the loop says `sandbox: off`") if setting == "off" else _probe()
        if setting == "require" and not sandbox.kind:
            raise TreadleError(f"the loop requires the sandbox, but {sandbox.why_not}", FIX)
        if network == "private" and sandbox.kind != BUBBLEWRAP:
            fix = "run it on Linux with bubblewrap and the sandbox on, or set `network: host`"
            raise TreadleError(f"`network: private` needs bubblewrap, but {sandbox.why_not or 'this is macOS'}", fix)
        return sandbox

    @property
    def only_grants(self) -> bool:
        """Whether a folder with something hidden or read-only inside it can take no new files."""
        return self.kind == LANDLOCK

    def describe(self, *, here: bool = False) -> str:
        if here:
            return "the agent works in your checkout; the checks run in a workspace" + (
                ", sandboxed" if self.kind else ""
            )
        if self.kind:
            hidden = "your home folder and untracked files are hidden, but for tools and what the loop exposes"
            return "; ".join([f"sandbox on ({self.kind}): {hidden}", *self._gaps()])
        return f"no sandbox ({self.why_not}): the gates hold, and your uncommitted work is saved before each call"

    def _gaps(self) -> list[str]:
        if self.kind == SEATBELT:
            return ["this has never been tried on a Mac"]
        if self.kind != LANDLOCK:
            return []
        from treadle.process.sandbox import landlock

        gaps = {"your keyring's socket": landlock.SOCKETS_SINCE, "signals to your programs": landlock.SCOPES_SINCE}
        left = [what for what, since in gaps.items() if landlock.version() < since]
        return ["their names can be listed", *([f"this kernel cannot close {' or '.join(left)}"] if left else [])]

    def wrapper(self, rules: Rules, *, offline: bool = False) -> list[str]:
        """The arguments to put before a command. Only bubblewrap can take it `offline`."""
        if offline:
            return bubblewrap.wrapper(rules, "--unshare-net")
        return _KINDS[self.kind](rules) if self.kind else []


@cache
def _probe() -> Sandbox:
    here = Path(__file__).resolve()
    trial: Rules = {here.parent: "read", here: "hidden"}
    refusals: list[str] = []
    for kind in (SEATBELT,) if sys.platform == "darwin" else (BUBBLEWRAP, LANDLOCK):
        try:
            tried = run_tool([*_KINDS[kind](trial), "/bin/sh", "-c", ":"], timeout=20)
        except TreadleError:
            refusals.append(f"{kind} is not installed")
            continue
        if not tried.exit_code:
            return Sandbox(kind, "; ".join(refusals))
        refusals.append(f"{kind} cannot run here: {one_line(tried.stderr.decode(errors='replace'))}")
    return Sandbox(None, "; ".join(refusals))
