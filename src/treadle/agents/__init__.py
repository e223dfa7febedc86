"""The agents that Treadle can drive. Each client is one file here."""

import re
import shutil
from functools import cache
from pkgutil import resolve_name

from treadle.agents.base import Agent
from treadle.errors import TreadleError
from treadle.model.loop import CLIENT_NAMES, AgentSpec

ENTRY_POINTS = "treadle.agents"
CLIENTS = {name: f"treadle.agents.{name}:{name.capitalize()}" for name in CLIENT_NAMES}
_HERDR = "treadle.agents.herdr:Herdr"
_ACP = "treadle.agents.acp:Acp"
_COMMAND = "treadle.agents.command:Command"


def agent_for(spec: AgentSpec) -> Agent:
    if spec.use not in CLIENTS and re.fullmatch(r"[\w.-]+", spec.use) and spec.use in added():
        return _added_agent(spec)
    if spec.herdr:
        kind = _HERDR
    elif spec.acp:
        kind = _ACP
    else:
        kind = CLIENTS.get(spec.use, _COMMAND)
    agent: Agent = resolve_name(kind)(spec)
    return agent


def installed() -> list[str]:
    """The clients that are on PATH. None of them is started."""
    return [name for name in CLIENTS if shutil.which(name)]


@cache
def added() -> dict[str, str]:
    """The agents that other packages provide, and where each one's class is."""
    from importlib.metadata import entry_points

    return {entry.name: entry.value for entry in entry_points(group=ENTRY_POINTS) if entry.name not in CLIENTS}


def _added_agent(spec: AgentSpec) -> Agent:
    place = added()[spec.use]
    try:
        agent: Agent = resolve_name(place)(spec)
    except TreadleError:
        raise
    except Exception as error:
        message = f"the agent `{spec.use}` cannot be loaded from {place}: {type(error).__name__}: {error}"
        raise TreadleError(message, "update or remove the package that provides it") from error
    return agent
