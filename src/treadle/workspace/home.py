"""What people keep in their home folder: keys, agents' state, caches and installed packages."""

import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from string import Template

from treadle.model.loop import AgentSpec
from treadle.text import tail_of, words_of

# In these tables a path that ends with a slash is made if it is missing, and one with an unset variable is passed over.
KEYS = (
    *("~/.ssh", "$SSH_AUTH_SOCK", "~/.gnupg", "$GNUPGHOME", "~/.netrc", "~/.authinfo", "~/.password-store"),
    *("$XDG_DATA_HOME/keyrings", "$XDG_CONFIG_HOME/op", "~/.1password", "$XDG_CONFIG_HOME/sops", "~/.vault-token"),
    *("~/.git-credentials", "$XDG_CONFIG_HOME/git/credentials", "$XDG_CACHE_HOME/git", "~/.git-credential-cache"),
    *(f"$XDG_CONFIG_HOME/{name}" for name in ("gh", "hub", "glab-cli", "tea", "github-copilot")),
    *("$GH_CONFIG_DIR", "$GLAB_CONFIG_DIR", "~/.aws", "$AWS_SHARED_CREDENTIALS_FILE", "~/.azure", "~/.oci"),
    *("$CLOUDSDK_CONFIG", "$GOOGLE_APPLICATION_CREDENTIALS", "~/.boto", "~/.s3cfg", "~/.kube", "$KUBECONFIG"),
    *(f"$XDG_CONFIG_HOME/{name}" for name in ("gcloud", "doctl", "hcloud", "rclone", "heroku", "netlify", "stripe")),
    *("~/.fly/config.yml", "~/.wrangler/config", "$XDG_CONFIG_HOME/.wrangler/config", "~/.databrickscfg"),
    *("$XDG_DATA_HOME/com.vercel.cli", "~/.terraform.d/credentials.tfrc.json", "~/.pulumi/credentials.json"),
    *("~/.pypirc", "$CARGO_HOME/credentials", "$CARGO_HOME/credentials.toml", "~/.gem/credentials"),
    *("$XDG_DATA_HOME/gem/credentials", "$XDG_CONFIG_HOME/pypoetry/auth.toml", "$XDG_CONFIG_HOME/composer/auth.json"),
    *("$XDG_CONFIG_HOME/containers/auth.json", "$XDG_CACHE_HOME/huggingface/token", "~/.pgpass", "~/.my.cnf"),
    *("~/.bash_history", "~/.zsh_history", "$XDG_DATA_HOME/fish/fish_history", "~/.psql_history", "~/.mozilla"),
    *(f"$XDG_CONFIG_HOME/{name}" for name in ("google-chrome", "chromium", "BraveSoftware", "microsoft-edge")),
    *(f"~/Library/Application Support/{name}" for name in ("Google/Chrome", "Firefox", "BraveSoftware")),
)
# Tools need these for their settings, so they are hidden only where they hold a login too.
_SETTINGS = ("~/.npmrc", "~/.yarnrc.yml", "~/.docker/config.json", "~/.bundle/config")
_LOGIN = re.compile(
    r"""(?i)(?:_auth(?:Token)?|_password|npmAuth\w+)\s*[=:]\s*["']?[^$\s"']|"auth"\s*:|"credsStore"|extraheader"""
    r"""|://[^/\s]+:[^/\s]+@|https://\w{20,}@|BUNDLE_\w+__\w+: "[^/\s]+:[^/\s]"""
)

_CLIENTS = {
    "claude": ("$CLAUDE_CONFIG_DIR/", "~/.claude.json", "$XDG_STATE_HOME/claude", "$XDG_CACHE_HOME/claude-cli-nodejs"),
    "codex": ("$CODEX_HOME/",),
    "opencode": tuple(f"$XDG_{kind}_HOME/opencode/" for kind in ("DATA", "STATE", "CONFIG", "CACHE")),
    "gemini": ("$GEMINI_CLI_HOME/.gemini/",),
    "aider": ("~/.aider/",),
    "copilot": ("~/.copilot/", "$XDG_CONFIG_HOME/github-copilot"),
    "cursor-agent": ("~/.cursor/", "$XDG_CONFIG_HOME/cursor"),
}
_USUAL_STATE = ("~/.{}/.", *(f"$XDG_{kind}_HOME/{{}}/." for kind in ("DATA", "STATE", "CONFIG")))
_CLIENT_SETTINGS = ("$CLAUDE_CONFIG_DIR/settings.json", "$GEMINI_CLI_HOME/.gemini/settings.json")
# Where the model is served by a cloud, that cloud's login is the client's.
_CLOUDS = {
    r"USE_BEDROCK|bedrock/": ("~/.aws", "$AWS_SHARED_CREDENTIALS_FILE"),
    r"USE_VERTEX|vertex[\w-]*[/\"]": ("$XDG_CONFIG_HOME/gcloud", "$CLOUDSDK_CONFIG", "$GOOGLE_APPLICATION_CREDENTIALS"),
    r"USE_FOUNDRY": ("~/.azure",),
}

# By the program that needs them made: in the sandbox it could not make them itself.
_CACHES = {
    "sh": ("$XDG_CACHE_HOME/", "~/Library/Caches", "~/.ccache", "~/.nuget/packages", "~/.pub-cache", "~/.hex/packages"),
    "python3": ("$XDG_CACHE_HOME/pip/", "$XDG_DATA_HOME/virtualenv"),
    "uv": ("$XDG_CACHE_HOME/uv/",),
    "poetry": ("$XDG_CACHE_HOME/pypoetry/",),
    "hatch": ("$XDG_DATA_HOME/hatch/",),
    "pre-commit": ("$XDG_CACHE_HOME/pre-commit/",),
    "npm": ("~/.npm/", "$XDG_CACHE_HOME/node/", "$XDG_CACHE_HOME/node-gyp/"),
    "pnpm": ("$XDG_DATA_HOME/pnpm/store/", "$XDG_STATE_HOME/pnpm/", "$XDG_CACHE_HOME/pnpm/", "~/Library/pnpm/store"),
    "yarn": ("~/.yarn/berry/", "$XDG_CACHE_HOME/yarn/"),
    "bun": ("~/.bun/install/cache/",),
    "deno": ("$XDG_CACHE_HOME/deno/", "$DENO_DIR/"),
    "cargo": ("$CARGO_HOME/registry/", "$CARGO_HOME/git/", "$CARGO_HOME/.package-cache", "$CARGO_TARGET_DIR/"),
    "go": ("$GOPATH/pkg/", "$XDG_CACHE_HOME/go-build/"),
    "bundle": ("~/.bundle/cache/",),
    "java": ("~/.m2/repository/", "~/.m2/wrapper/", "$GRADLE_USER_HOME/", "~/.ivy2", "~/.sbt"),
    "docker": ("~/.docker/buildx",),
}
_CACHE_VARIABLE = re.compile(r"(?i)\w*(CACHE(_?DIR|_FOLDER)?|STORE_DIR)")
_INSTALLED = (
    *("~/.local/lib", "~/.local/bin", "~/.gem", "$XDG_DATA_HOME/gem", "$GEM_HOME", "/var/lib/gems", "~/Library/Python"),
    *("$XDG_DATA_HOME/uv", "$XDG_DATA_HOME/mise", "~/.rustup", "$RUSTUP_HOME", "~/.mix", "~/.hex", "$GOPATH/bin"),
)
_DEFAULTS = {
    "XDG_CONFIG_HOME": ".config",
    "XDG_CACHE_HOME": ".cache",
    "XDG_DATA_HOME": ".local/share",
    "XDG_STATE_HOME": ".local/state",
    "CLAUDE_CONFIG_DIR": ".claude",
    "CODEX_HOME": ".codex",
    "GEMINI_CLI_HOME": "",
    "CARGO_HOME": ".cargo",
    "GOPATH": "go",
    "GRADLE_USER_HOME": ".gradle",
}
_OFF = ("", "0", "false")
_LONGEST_SCRIPT = 2**16


class Home:
    """Each method gives real paths that exist."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self.folder = Path.home()
        self.expand = cache(self._expand)  # some 200 paths, for every command
        self._state_of = cache(self._state_paths)
        self._environment = environment
        defaults = {name: str(self.folder / path) for name, path in _DEFAULTS.items()}
        self._variables = defaults | {name: value for name, value in environment.items() if value}
        self._caches = [
            value if os.path.splitext(value)[1] else f"{value}/"
            for name, value in environment.items()
            if _CACHE_VARIABLE.fullmatch(name) and value
        ]
        for program, paths in _CACHES.items():
            self._caches += paths if self._which(program) else (path.rstrip("/") for path in paths)

    def keys(self, *settings: Path) -> list[Path]:
        """Find the files that hold keys and logins. `settings` are more files that may hold a login."""
        logins = (file for file in (*self.find(_SETTINGS), *settings) if _LOGIN.search(tail_of(file, _LONGEST_SCRIPT)))
        return [*self.find(KEYS), *logins]

    def clients(self) -> list[Path]:
        return self.find(path.rstrip("/") for paths in _CLIENTS.values() for path in paths)

    def state_of(self, agent: AgentSpec, checkout: Path) -> list[Path]:
        return self.find(self._state_of(agent, checkout))

    def _state_paths(self, agent: AgentSpec, checkout: Path) -> list[str]:
        """The paths where an agent keeps its state.

        A command is taken to run the clients that it, or its script, names. So is a client's ACP adapter.
        """
        words = [re.sub(r"(-agent|-code)?-acp(@.*)?$", "", word) for word in (*words_of(agent.command), *agent.args)]
        program = os.path.basename(next((word for word in words if "=" not in word), "sh"))
        text = " ".join([*words, agent.model or ""])
        if program in _CLIENTS:
            paths = list(_CLIENTS[program])
        else:
            text = " ".join([text, *self._scripts(words, checkout)])
            named = set(re.findall(r"(?<![\w.-])[a-z-]+(?![\w/.])", text))
            paths = [path for name in named & _CLIENTS.keys() for path in _CLIENTS[name]]
            paths += [path.format(program) for path in _USUAL_STATE] if program[:1].isalnum() else []
        settings = [tail_of(file, _LONGEST_SCRIPT) for file in self.find(_CLIENT_SETTINGS)]
        text = " ".join([text, *settings, *(name for name, value in self._environment.items() if value not in _OFF)])
        paths += (path for sign, logins in _CLOUDS.items() if re.search(sign, text) for path in logins)
        return [*paths, *(["~/Library/Keychains"] if sys.platform == "darwin" else [])]

    def caches(self) -> list[Path]:
        return self.find(self._caches)

    def installed(self) -> list[Path]:
        """Where installers put packages: the usual places, and the prefix of each folder on PATH."""
        folders = self._environment.get("PATH", "").split(os.pathsep)
        prefixes = self.find(os.path.dirname(path) for path in folders if os.path.basename(path) in ("bin", "shims"))
        too_wide = self.find(("/", "/usr", "~", "~/.local"))
        return [*self.find(_INSTALLED), *(prefix for prefix in prefixes if prefix not in too_wide)]

    def find(self, paths: Iterable[str]) -> list[Path]:
        found = []
        for path in (path for path in map(self.expand, paths) if path.startswith("/") and "\0" not in path):
            if path.endswith("/") and not os.access(path, os.F_OK):
                with suppress(OSError):
                    os.makedirs(path)
            if os.access(path, os.F_OK):
                found.append(Path(os.path.realpath(path)))
        return found

    def _expand(self, path: str) -> str:
        return os.path.expanduser(Template(path).safe_substitute(self._variables))

    def _scripts(self, words: Iterable[str], checkout: Path) -> Iterator[str]:
        for word in words:
            with suppress(OSError, ValueError):
                file = checkout / (self._which(word) or self.expand(word))
                if file.is_file() and file.stat().st_size <= _LONGEST_SCRIPT:
                    yield "" if "\0" in (text := tail_of(file, _LONGEST_SCRIPT)) else text

    def _which(self, program: str) -> str | None:
        return shutil.which(program, path=self._environment.get("PATH"))
