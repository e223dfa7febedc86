"""Untracked files that come from the user's checkout: `copy`, task files and instructions."""

import io
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from treadle.errors import TreadleError
from treadle.git.command import literally
from treadle.git.detached import remove
from treadle.git.repo import Repo
from treadle.model.attempt import Trouble
from treadle.model.loop import AgentSpec, Loop
from treadle.text import tail_of, words_of
from treadle.workspace import hidden

# What a person tells agents about a project, and often keeps out of git.
INSTRUCTIONS = (
    *("AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md", ".cursorrules", ".cursor/rules"),
    *(".claude/CLAUDE.md", ".claude/rules", ".claude/settings.json", ".claude/settings.local.json"),
    *(".claude/agents", ".claude/commands", ".claude/skills", ".agents/skills", ".github/copilot-instructions.md"),
)
_SETTINGS = re.compile(
    r"(?i)key|secret|credential|token|auth|account|rc$|\.(json|ya?ml|toml|ini|cfg|conf|pem|properties|tfvars)$|settings|config"
)
_SETTING = re.compile(r"""\b(\w{1,80})["']?[ \t]*[:=][ \t]*(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"',;(]+)(?![^\s,;]))""")
_BARE_KEY = re.compile(r"(?=.*\d)[A-Za-z0-9+/_-]{24,}=*")
_MOST_SETTINGS, _LONGEST_SETTINGS = 100, 2**15


def resolve_copy(repo: Repo, loop: Loop) -> list[str]:
    """The paths that `copy` names. Those that git tracks come from the commit."""
    paths: list[str] = []
    for pattern in loop.copy:
        relative = pattern.removeprefix("./").strip("/")
        found = [] if ".." in relative.split("/") or not relative else sorted(repo.root.glob(relative))
        if not found:
            fix = "create it inside the repository, or take it out of `copy`"
            raise TreadleError(f"`copy` names {pattern}, which is not in your checkout", fix, file=loop.file)
        paths += (str(path.relative_to(repo.root)) for path in found)
    return [path for path in untracked_among(repo, paths) if not path.startswith(f"{hidden.FOLDER}/")]


def missing_script(repo: Repo, loop: Loop, agent: AgentSpec) -> Trouble | None:
    """Say so if an agent's script would not reach the workspace. One that git ignores may be what `setup` makes."""
    words = (word.removeprefix("./") for word in words_of(agent.command)[:2])
    files = [word for word in words if not word.startswith(("/", "..")) and os.path.isfile(repo.root / word)]
    for path in untracked_among(repo, files, ignored=not loop.setup):
        if path not in resolve_copy(repo, loop):
            fix = f"commit {path}, name it in `copy`, or give its full path"
            return Trouble("setup", f"the agent runs in a fresh checkout, which will not have {path}", fix)
    return None


def untracked_among(repo: Repo, paths: Sequence[str], *, ignored: bool = True) -> list[str]:
    """The files at or under these paths that git does not track. `ignored`: also those that it ignores."""
    if not paths:
        return []
    which = ("--others",) if ignored else ("--others", "--exclude-standard")
    return repo.git.records("ls-files", "-z", *which, "--", *literally(paths))


def copy_in(root: Path, paths: Sequence[str], folder: Path) -> None:
    for path in paths:
        source, target = root / path, folder / path
        # The agent may have put a link where a folder was.
        if not source.is_file() or not target.parent.resolve().is_relative_to(folder) or _same(source, target):
            continue
        try:
            if not target.parent.is_dir():  # with its empty folders, which git does not list and a repository needs
                target.parent.mkdir(parents=True)
                for empty in (each for each in source.parent.iterdir() if each.is_dir() and not each.is_symlink()):
                    (target.parent / empty.name).mkdir()
        except (FileExistsError, NotADirectoryError):
            continue
        remove(target)
        shutil.copy2(source, target)


def variables_in(root: Path, paths: Sequence[str]) -> Iterator[tuple[str, str]]:
    """What `.env` files and other small files of settings or keys hold, so that their secrets can be kept."""
    for path in paths:
        if ".env" in os.path.basename(path) and (root / path).is_file():
            yield from env_variables((root / path).read_text(encoding="utf-8-sig", errors="replace"))
    for path in [path for path in paths if _SETTINGS.search(path) and "node_modules/" not in path][:_MOST_SETTINGS]:
        if ".env" not in os.path.basename(path) and "\0" not in (text := tail_of(root / path, _LONGEST_SETTINGS)):
            yield from (
                (found[1], found[2] or found[3] or found[4]) for found in _SETTING.finditer(text) if found[1] != "key"
            )
            yield from ((os.path.basename(path), line) for line in text.split() if _BARE_KEY.fullmatch(line))


def env_variables(text: str) -> Iterator[tuple[str, str]]:
    """What a `.env` file sets, or once set in lines that are now comments."""
    from dotenv.parser import parse_stream

    # Line by line too, since one stray quote would hide the rest.
    uncommented = "\n".join(line.lstrip(" \t#") for line in text.split("\n"))
    for part in (text, uncommented, *uncommented.splitlines()):
        for found in parse_stream(io.StringIO(part)):
            name, _, value = found.original.string.partition("=")
            yield (name.strip(), value.strip()) if found.error else (found.key or "", found.value or "")


def _same(source: Path, target: Path) -> bool:
    if not os.path.lexists(target):
        return False
    ours, theirs = source.stat(), target.lstat()
    return (ours.st_size, ours.st_mtime_ns, ours.st_mode) == (theirs.st_size, theirs.st_mtime_ns, theirs.st_mode)
