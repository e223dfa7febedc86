"""`treadle init`."""

from collections.abc import Callable
from pathlib import Path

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
from treadle.sources.discover import find_task_files
from treadle.starter.detect import commit_hook, testing_of
from treadle.steps.context import Context, Project
from treadle.text import excerpt, listed
from treadle.workspace.copies import untracked_among
from treadle.workspace.slot import Slot

_EXAMPLES = {"tasks": "TODO.md", "check": "make test"}


def init(project: Project, name: str, given: dict[str, str], tell: Callable[[str], None], *, trial: bool) -> Loop:
    """Write a loop. `given` are keys that the person chose; `tell` hears what they should know."""
    repo, file = project.repo, config.loop_file(name)
    repo.require_usable()
    if (repo.root / file).exists():
        raise TreadleError("this loop exists already", "edit it, or give another name with --name", file=file)
    keys = _found(project, given, tell)
    loop = parse_loop(_text(keys), name, file)
    open_source(repo.root, loop).read()
    if trial and (loop.check or loop.setup):
        tell(f"Trying `{keys['check'] or keys['setup']}` on a clean checkout ...")
        keys |= _what_it_needs(project, loop, tell)
    hook = commit_hook(repo.root, repo.root / repo.git.text("rev-parse", "--git-path", "hooks"))
    offer = f"# Commit hooks do not run. To have them count, make `check` a list and add: {hook}\n" if hook else ""
    (repo.root / file).parent.mkdir(parents=True, exist_ok=True)
    (repo.root / file).write_text(_text(keys, offer), encoding="utf-8")
    return config.load_loop(repo.root, name)


def default_agent() -> str | None:
    return next(iter(agents.installed()), None)


def tracked_files(project: Project) -> list[str]:
    return project.repo.git.records("ls-files", "-z")


def _found(project: Project, given: dict[str, str], tell: Callable[[str], None]) -> dict[str, str | bool]:
    root: Path = project.repo.root
    files = [given["tasks"]] if "tasks" in given else find_task_files(root)
    testing, agent = testing_of(root, tracked_files(project)), given.get("agent") or default_agent()
    if len(files) > 1:
        tell(f"Also found {listed(files[1:])}; --tasks chooses another.")
    if not files:
        tell('No task file with an open task was found. Queue work with `treadle add "TITLE"`, or set `tasks`.')
    if not agent:
        tell(f"No agent is on PATH ({listed(list(agents.CLIENTS))}). Install one, or set `agent` to any command.")
    if not testing.check and "check" not in given:
        tell("No test command was found. Set `check`, or give each task its own.")
    return {"tasks": files[0] if files else "", "agent": agent or "claude", **testing._asdict(), **given}


def _what_it_needs(project: Project, loop: Loop, tell: Callable[[str], None]) -> dict[str, str | bool]:
    failed = _first_failure(project, loop)
    if not failed:
        return {}
    if untracked_among(project.repo, [".env"]) and not _first_failure(project, replace(loop, copy=(".env",))):
        return {"copy": ".env"}
    tell(explained(replace(failed, output=excerpt(failed.output, 1200)), f"exited {failed.exit_code}"))
    rule = "no task may make a test worse" if failed.tests else "no task lands until it passes"
    tell(f"It fails already, so the loop has `allow_red`: {rule}. If it should pass, mend `check` or `setup`.")
    return {"allow_red": True}


def _first_failure(project: Project, loop: Loop) -> CheckRun | None:
    head = project.repo.resolve("HEAD")
    assert head
    with Slot.take(Context(project, loop).site) as slot:
        return next((run for run in baseline.measure(slot, head, never) if not run.passed), None)


def _text(keys: dict[str, str | bool], comments: str = "") -> str:
    lines = [
        yaml.safe_dump({key: value}, allow_unicode=True, width=10**6) if value else f"# {key}: {_EXAMPLES[key]}\n"
        for key, value in keys.items()
        if value or key in _EXAMPLES
    ]
    return f"---\n{''.join(lines)}{comments}---\n"
