"""Where an agent's client keeps its login and its state."""

import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from treadle.model.loop import AgentSpec
from treadle.text import tail_of, words_of
from treadle.workspace.reach.home import Home

# A path that ends with a slash is made if it is missing, and one with an unset variable is passed over.
_CLIENTS = {
    "claude": ("$CLAUDE_CONFIG_DIR/", "~/.claude.json", "$XDG_STATE_HOME/claude"),
    "codex": ("$CODEX_HOME/",),
    "opencode": tuple(f"$XDG_{kind}_HOME/opencode/" for kind in ("DATA", "STATE", "CONFIG", "CACHE")),
    "gemini": ("$GEMINI_CLI_HOME/.gemini/",),
    "aider": ("~/.aider/", "~/.aider.conf.yml", "~/.aider.model.settings.yml", "~/.aider.model.metadata.json"),
    "copilot": ("~/.copilot/", "$XDG_CONFIG_HOME/github-copilot"),
    "cursor-agent": ("~/.cursor/", "$XDG_CONFIG_HOME/cursor"),
}
_IN_THE_KEYCHAIN = {"claude", "copilot", "cursor-agent"}
_USUAL_STATE = ("~/.{}/.", *(f"$XDG_{kind}_HOME/{{}}/." for kind in ("DATA", "STATE", "CONFIG")))
_SETTINGS = ("$CLAUDE_CONFIG_DIR/settings.json", "$GEMINI_CLI_HOME/.gemini/settings.json")
# Where the model is served by a cloud, that cloud's login is the client's.
_CLOUDS = {
    r"USE_BEDROCK|bedrock/": ("~/.aws", "$AWS_SHARED_CREDENTIALS_FILE"),
    r"USE_VERTEX|vertex[\w-]*[/\"]": ("$XDG_CONFIG_HOME/gcloud", "$CLOUDSDK_CONFIG", "$GOOGLE_APPLICATION_CREDENTIALS"),
    r"USE_FOUNDRY": ("~/.azure",),
}
# These only start the agent, and the folders named after them hold the person's logins and caches.
_STARTERS = {"sh", "bash", "zsh", "env", "ssh", "docker", "npm", "npx", "pnpm", "yarn", "bun", "uv", "cargo", "git"}
_OFF = ("", "0", "false")
_LONGEST_SCRIPT = 2**16


def state_of(agent: AgentSpec, home: Home, checkout: Path) -> list[str]:
    """The paths where an agent keeps its state.

    A command is taken to run the clients that it, or its script, names. So is a client's ACP adapter.
    """
    words = [re.sub(r"(-agent|-code)?-acp(@.*)?$", "", word) for word in (*words_of(agent.command), *agent.args)]
    program = os.path.basename(next((word for word in words if "=" not in word), "sh"))
    text = " ".join([*words, agent.model or ""])
    clients, paths = {program} & _CLIENTS.keys(), []
    if not clients:
        text = " ".join([text, *_scripts(words, home, checkout)])
        clients = set(re.findall(r"(?<![\w.-])[a-z-]+(?![\w/.])", text)) & _CLIENTS.keys()
        if program[:1].isalnum() and program not in _STARTERS:
            paths = [path.format(program) for path in _USUAL_STATE]
    paths += (path for name in clients for path in _CLIENTS[name])
    settings = [tail_of(file, _LONGEST_SCRIPT) for file in home.find(_SETTINGS)]
    text = " ".join([text, *settings, *(name for name, value in home.environment.items() if value not in _OFF)])
    paths += (path for sign, logins in _CLOUDS.items() if re.search(sign, text) for path in logins)
    if sys.platform == "darwin" and clients & _IN_THE_KEYCHAIN:
        paths.append("~/Library/Keychains")
    return paths


def _scripts(words: Iterable[str], home: Home, checkout: Path) -> Iterator[str]:
    for word in words:
        with suppress(OSError, ValueError):
            file = checkout / (shutil.which(word, path=home.environment.get("PATH")) or home.expand(word))
            if file.is_file() and file.stat().st_size <= _LONGEST_SCRIPT:
                yield "" if "\0" in (text := tail_of(file, _LONGEST_SCRIPT)) else text
