"""A small repository with failing tests, for trying Treadle."""

import shlex
import shutil
import sys
from pathlib import Path

import yaml

from treadle import config
from treadle.errors import TreadleError
from treadle.git.command import Git
from treadle.git.repo import Repo

NAME = "demo"
_AGENT = "scripted_agent.py"
_SAMPLE = Path(__file__).with_name("sample")


def build(folder: Path, agent: str | None) -> None:
    """With no `agent`, the loop uses the scripted one."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise TreadleError(f"{folder} is not empty", "give a new folder, or leave the path out")
    python = "python3" if shutil.which("python3") else shlex.quote(sys.executable)
    for source in sorted(_SAMPLE.rglob("*.txt")):
        target = folder / source.relative_to(_SAMPLE).with_suffix("")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(source.read_text(encoding="utf-8").replace("PYTHON", python), encoding="utf-8")
    if not agent:
        shutil.copy(Path(__file__).with_name(_AGENT), folder)
    keys = {
        "tasks": "TODO.md",
        "agent": agent or f"{python} {_AGENT}",
        **({} if agent else {"verifier": f"{python} {_AGENT}"}),
        "check": f"{python} -m unittest",
        "limits": {"calls": 24, "time": "30m"},
    }
    loop = folder / config.loop_file(NAME)
    loop.parent.mkdir(parents=True)
    loop.write_text(f"---\n{yaml.safe_dump(keys, sort_keys=False, width=10**6)}---\n", encoding="utf-8")
    git = Git.at(folder)
    git.run("init", "-q", "--initial-branch=main", "--template=")
    git.run("config", "commit.gpgsign", "false")
    git.run("add", "--force", ".")
    repo = Repo.find(folder)
    repo.set_refs({"refs/heads/main": repo.commit(git.text("write-tree"), [], "Start a small text library\n")})
