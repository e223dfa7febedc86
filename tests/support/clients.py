"""The real agent clients, talking to a scripted model where they can reach nothing else.

    stage = Stage(sample, claude=[{"shell": "echo hi > hi.txt"}, {"text": "Done."}], codex=[{"text": "Fine."}])
    stage.treadle("run")
    assert len(stage.requests("claude")) == 2

Each client is a pinned copy from npm. It runs with the test's empty environment and a dummy key, in network and mount
namespaces where only loopback is up and the machine's own client settings are hidden. `scripted_model` describes the
scripts. A test that uses this needs `@pytest.mark.outside`.
"""

import fcntl
import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pytest

from support import scripted_model
from support.environment import INSTALLER

CACHE = Path(INSTALLER["HOME"]) / ".cache" / "treadle-tests"
_SYSTEM_SETTINGS = ("/etc/claude-code", "/etc/codex", "/etc/gemini-cli", "/etc/opencode", "/etc/profile.d")
_PLATFORM = "linux-" + {"x86_64": "x64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())


class Pin(NamedTuple):
    package: str
    version: str
    program: str  # under node_modules; install scripts are not run, so a native client is named by its binary
    port: int  # free, because each command has a network of its own


PINS = {
    "claude": Pin("@anthropic-ai/claude-code", "2.1.358", f"@anthropic-ai/claude-code-{_PLATFORM}/claude", 18001),
    "codex": Pin("@openai/codex", "0.177.3", "@openai/codex/bin/codex.js", 18002),
    "opencode": Pin("opencode-ai", "1.19.5", f"opencode-{_PLATFORM}/bin/opencode", 18003),
    "gemini": Pin("@google/gemini-cli", "0.72.0", "@google/gemini-cli/bundle/gemini.js", 18004),
}


def cached(name, fill):
    """A folder that `fill` makes once, however many tests ask at the same time."""
    CACHE.mkdir(parents=True, exist_ok=True)
    folder = CACHE / name
    with (CACHE / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            unfinished = CACHE / f"{name}.part"
            shutil.rmtree(unfinished, ignore_errors=True)
            unfinished.mkdir()
            fill(unfinished)
            unfinished.rename(folder)
    return folder


def run_installer(*argv):
    done = subprocess.run(argv, env=INSTALLER, capture_output=True, text=True, timeout=1200, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def install(client):
    """The full path of the pinned client."""
    pin = PINS[client]
    options = ("--ignore-scripts", "--no-audit", "--no-fund", f"{pin.package}@{pin.version}")
    folder = cached(f"{client}-{pin.version}", lambda to: run_installer("npm", "install", "--prefix", to, *options))
    return folder / "node_modules" / pin.program


@cache
def _namespaces():
    """The arguments that put a command in them. There is no PID namespace, which would hide a leaked process."""
    program = shutil.which("bwrap", path=INSTALLER["PATH"])
    masks = [word for folder in _SYSTEM_SETTINGS if os.path.isdir(folder) for word in ("--tmpfs", folder)]
    argv = [program, "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent", *masks, "--"]
    works = program and subprocess.run([*argv, "/bin/true"], capture_output=True, check=False).returncode == 0
    return argv if works else None


def _settings(client, url):
    """The variables, and the files under the home folder, that point a client at its scripted model."""
    if client == "claude":
        return {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "dummy-key",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }, {}
    if client == "codex":
        config = f"""
            model_provider = "scripted"
            [model_providers.scripted]
            name = "scripted"
            base_url = "{url}/v1"
            env_key = "SCRIPTED_KEY"
            wire_api = "responses"
            [analytics]
            enabled = false
        """
        return {"SCRIPTED_KEY": "dummy-key"}, {".codex/config.toml": config}
    if client == "opencode":
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{url}/v1", "apiKey": "dummy-key"},
            "models": {"m": {"cost": {"input": 3, "output": 15}}, "other": {"cost": {"input": 1, "output": 5}}},
        }
        provider["models"]["other"]["limit"] = {"context": 200_000, "output": 8000}  # or ACP reports no cost
        config = {"provider": {"scripted": provider}, "model": "scripted/m", "autoupdate": False}
        return {"OPENCODE_DISABLE_MODELS_FETCH": "1"}, {".config/opencode/opencode.json": json.dumps(config)}
    config = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "model": {"name": "gemini-2.5-pro"},
        "privacy": {"usageStatisticsEnabled": False},
    }
    return {"GEMINI_API_KEY": "dummy-key", "GOOGLE_GEMINI_BASE_URL": url}, {".gemini/settings.json": json.dumps(config)}


class Stage:
    """Each keyword is a client and its script. Change `scripts` between commands as you like."""

    def __init__(self, sample, **scripts):
        if not _namespaces():
            pytest.skip("a real client runs only in namespaces of its own, and bubblewrap cannot make them here")
        self.sample = sample
        self.scripts = scripts
        self.folder = Path(tempfile.mkdtemp(prefix="stage-", dir=sample.folder))
        self.env = {"PATH": f"{self.folder / 'bin'}:{os.environ['PATH']}"}
        (self.folder / "bin").mkdir()
        for client in scripts:
            (self.folder / "bin" / client).symlink_to(install(client))
            variables, files = _settings(client, f"http://127.0.0.1:{PINS[client].port}")
            self.env |= variables
            for name, text in files.items():
                (Path.home() / name).parent.mkdir(parents=True, exist_ok=True)
                (Path.home() / name).write_text(text)

    def run(self, *argv, code=0, cwd=None, env=None, timeout=900):
        """Run any command while the models are served, and require its exit code unless that is None."""
        models = [
            {"port": PINS[client].port, "script": script, "log": str(self._log(client))}
            for client, script in self.scripts.items()
        ]
        (self.folder / "models.json").write_text(json.dumps(models))
        done = subprocess.run(
            [*_namespaces(), sys.executable, "-P", scripted_model.__file__, self.folder / "models.json", *argv],
            cwd=cwd or self.sample.root,
            env={**os.environ, **self.env, **(env or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
            check=False,
        )
        assert "fault in Treadle" not in done.stderr, done.stderr
        assert code in (None, done.returncode), f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
        return done

    def treadle(self, *args, **options):
        return self.run(sys.executable, "-m", "treadle", *args, **options)

    def requests(self, client):
        """What the model was asked so far: each has `time`, `model`, `tools`, `prompt`, `results` and `step`."""
        log = self._log(client)
        return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []

    def _log(self, client):
        return self.folder / f"{client}.requests.jsonl"
