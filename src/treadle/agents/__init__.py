"""The agents that Treadle can drive. Each client is one file here."""

import shutil
from importlib import import_module

from treadle.agents.base import Agent
from treadle.model.loop import AgentSpec

CLIENTS = {"claude": "treadle.agents.claude:Claude"}
_COMMAND = "treadle.agents.command:Command"


def agent_for(spec: AgentSpec) -> Agent:
    module, _, name = CLIENTS.get(spec.use, _COMMAND).partition(":")
    agent: Agent = getattr(import_module(module), name)(spec)
    return agent


def installed() -> list[str]:
    """The clients that are on PATH. None of them is started."""
    return [name for name in CLIENTS if shutil.which(name)]
