"""Treadle keeps coding agents working with nobody watching.

What is named here is public. Every submodule is private.
"""

TYPE_CHECKING = False  # importing `typing` would slow every command
if TYPE_CHECKING:
    from treadle.agents.base import Agent, Request
    from treadle.api import OpenLoop, open_loop
    from treadle.engine.next import Handed
    from treadle.errors import TreadleError
    from treadle.model.attempt import Call, Trouble, Usage
    from treadle.model.loop import AgentSpec, Loop
    from treadle.model.task import Entry, Task
    from treadle.reports.status import Status, TaskRow
    from treadle.sources.base import NoSource, Reading, Source

__all__ = [
    "Agent",
    "AgentSpec",
    "Call",
    "Entry",
    "Handed",
    "Loop",
    "NoSource",
    "OpenLoop",
    "Reading",
    "Request",
    "Source",
    "Status",
    "Task",
    "TaskRow",
    "TreadleError",
    "Trouble",
    "Usage",
    "open_loop",
]

_HOMES = {
    "agents.base": ("Agent", "Request"),
    "api": ("OpenLoop", "open_loop"),
    "errors": ("TreadleError",),
    "engine.next": ("Handed",),
    "model.attempt": ("Call", "Trouble", "Usage"),
    "model.loop": ("AgentSpec", "Loop"),
    "model.task": ("Entry", "Task"),
    "reports.status": ("Status", "TaskRow"),
    "sources.base": ("NoSource", "Reading", "Source"),
}


def __getattr__(name: str) -> object:
    from importlib import import_module

    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"treadle.{module}"), name)
    raise AttributeError(f"module 'treadle' has no attribute {name!r}")
