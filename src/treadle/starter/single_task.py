"""`treadle do`: one task, in a loop that has no file."""

from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from treadle import config
from treadle.errors import TreadleError
from treadle.model.loop import AgentSpec, Loop
from treadle.project.context import Project
from treadle.starter.detect import likeliest_way, setups_for, suites_of
from treadle.starter.init import default_agent, tracked_files

_BORROWED = ("agent", "verifier", "setup", "reset", "copy", "keep", "sandbox", "hide", "expose", "writable", "network")


def usual_checks(project: Project) -> Sequence[str]:
    """The checks of the repository's one loop, or else the one that `init` would try first."""
    project.repo.require_usable()
    model = _only_loop(project)
    if model and model.standing_checks:
        return model.standing_checks
    if found := likeliest_way(project.repo.root, tracked_files(project)).check:
        return [found]
    raise TreadleError("no tests were found, so nothing would verify the work", "give a command with --check")


def single_loop(project: Project, agent: str | None, checks: Sequence[str], setup: tuple[str, ...]) -> Loop:
    """Make the loop for `do`. It takes its agent and its set-up from the repository's loop, where there is just one."""
    root = project.repo.root
    project.repo.require_usable()
    names = config.loop_names(root)
    loop = Loop("do" if "do" not in names else "do-once")
    if model := _only_loop(project):
        loop = replace(loop, **{key: getattr(model, key) for key in _BORROWED})
    elif found := setups_for(" ".join(checks), suites_of(root, tracked_files(project)))[0]:
        loop = replace(loop, setup=(found,))
    if not (use := agent or (None if loop.agent else default_agent())) and not loop.agent:
        raise TreadleError("no agent is on PATH", "install one, or name any command with --agent")
    base = (project.repo.head_ref() or "").removeprefix("refs/heads/") or project.repo.resolve("HEAD")
    return replace(loop, agent=AgentSpec(use) if use else loop.agent, setup=setup or loop.setup, base=base)


def _only_loop(project: Project) -> Loop | None:
    names = config.loop_names(project.repo.root)
    with suppress(TreadleError):
        return config.load_loop(project.repo.root, names[0]) if len(names) == 1 else None
    return None
