"""`treadle init`."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml
from msgspec.structs import replace

from treadle import agents, config
from treadle.config.keys import parse_loop
from treadle.errors import TreadleError
from treadle.gates.checks import explained
from treadle.landing import baseline
from treadle.model.attempt import CheckRun
from treadle.model.loop import Loop
from treadle.process.supervisor import never
from treadle.sources import open_source
from treadle.starter.detect import commit_hook
from treadle.starter.recipes import files_of
from treadle.starter.tailor import Tailor
from treadle.steps.context import Context, Project
from treadle.text import excerpt, listed, words_of
from treadle.workspace.copies import untracked_among
from treadle.workspace.slot import Slot

_NOT_FOUND = 127
_EXAMPLES = {"tasks": "TODO.md", "check": "make test"}
# The keys that are written in the place of each line such as <tasks>.
_PLACES = {"tasks": ("tasks", "deliver"), "check": ("check", "setup", "copy", "allow_red")}


def init(
    project: Project,
    name: str,
    given: dict[str, str],
    tell: Callable[[str], None],
    *,
    trial: bool,
    recipe: str = "backlog",
    force: bool = False,
) -> Loop:
    """Write a loop. `given` are keys that the person chose; `tell` hears what they should know."""
    repo, file, home = project.repo, config.loop_file(name), f".treadle/{name}"
    repo.require_usable()
    if (repo.root / file).exists() and not force:
        raise TreadleError(
            "this loop exists already", "edit it, replace it with --force, or give another --name", file=file
        )
    files = {f"{home}/{path}": content for path, content in files_of(recipe).items()}
    template = files.pop(f"{home}/loop.md")
    if files and home == config.FOLDER:
        raise TreadleError(f"this recipe keeps its files in {home}/, where the loops are", "give another --name")
    if not (agent := given.get("agent") or default_agent()):
        tell(f"No agent is on PATH ({listed(list(agents.CLIENTS))}). Install one, or set `agent` to any command.")
    tailor = Tailor(project, home, given, tell, tracked_files(project), files, {"agent": agent or "claude"})
    getattr(tailor, recipe.replace("-", "_"))()
    keys, words = tailor.keys, {"home": home, **tailor.words}
    loop = parse_loop(_text(template, keys, words), name, file)
    source = open_source(repo.root, loop)
    if isinstance(loop.tasks, str) and loop.tasks not in tailor.files:
        source.read()
    if trial and loop.edit and (loop.standing_checks or loop.setup):
        tell(f"Trying `{'`, then `'.join((*loop.setup, *loop.standing_checks))}` on a clean checkout ...")
        keys |= _what_it_needs(project, loop, tell)
    hook = commit_hook(repo.root, repo.root / repo.git.text("rev-parse", "--git-path", "hooks")) if loop.edit else ""
    offer = f"# Commit hooks do not run. To have them count, make `check` a list and add: {hook}\n" if hook else ""
    for path, content in tailor.files.items():
        tell(f"Wrote {path}" if _write_new(repo.root / path, content) else f"Kept your {path}")
    (repo.root / file).unlink(missing_ok=True)
    _write_new(repo.root / file, _text(template, keys, words, offer))
    if loop.edit and isinstance(loop.tasks, str) and untracked_among(repo, source.files()):
        tell(f"Commit {loop.tasks} if each task's commit is to tick it.")
    return config.load_loop(repo.root, name)


def default_agent() -> str | None:
    return next(iter(agents.installed()), None)


def tracked_files(project: Project) -> list[str]:
    return project.repo.git.records("ls-files", "-z")


def _write_new(path: Path, content: str) -> bool:
    if path.exists():
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content, encoding="utf-8")
    return True


def _what_it_needs(project: Project, loop: Loop, tell: Callable[[str], None]) -> dict[str, str | bool]:
    failed = _first_failure(project, loop)
    if not failed:
        tell("It passes.")
        return {}
    _require_programs(failed)
    if untracked_among(project.repo, [".env"]) and not _first_failure(project, replace(loop, copy=(".env",))):
        return {"copy": ".env"}
    tell(explained(replace(failed, output=excerpt(failed.output, 1200)), f"exited {failed.exit_code}"))
    rule = "no task may make a test worse" if failed.tests else "no task lands until it passes"
    tell(f"It fails already, so the loop has `allow_red`: {rule}.")
    tell("If it should pass today, do not run yet: `treadle init --force --check CMD --setup CMD` tries again.")
    return {"allow_red": True}


def _require_programs(failed: CheckRun) -> None:
    """A task can write a missing script, but cannot put a program on PATH: every call would be wasted."""
    for program in re.findall(r": ([\w.+-]+): (?:command )?not found$", failed.output, re.MULTILINE):
        if failed.exit_code == _NOT_FOUND and program in words_of(failed.command):
            raise TreadleError(
                f"`{failed.command}` cannot run, because `{program}` is not on PATH",
                "install it or activate its environment, or name the commands: `treadle init --check CMD --setup CMD`",
            )


def _first_failure(project: Project, loop: Loop) -> CheckRun | None:
    head = project.repo.resolve("HEAD")
    assert head
    with Slot.take(Context(project, loop).site) as slot:
        return next((run for run in baseline.measure(slot, head, never) if not run.passed), None)


def _text(template: str, keys: dict[str, Any], words: dict[str, str], offer: str = "") -> str:
    def line(key: str) -> str:
        if keys.get(key):
            return yaml.safe_dump({key: keys[key]}, allow_unicode=True, width=10**6, sort_keys=False)
        return f"# {key}: {_EXAMPLES[key]}\n" if key in keys and key in _EXAMPLES else ""

    def filled(found: re.Match[str]) -> str:
        if found[1] in words:
            return words[found[1]] + found[2]
        return "".join(map(line, _PLACES.get(found[1], (found[1],)))) + (offer if found[1] == "check" else "")

    return re.sub(r"<(\w+)>(\n?)", filled, template)
