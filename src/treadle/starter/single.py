"""`treadle do`: one task, in a loop that has no file."""

from contextlib import suppress

from msgspec.structs import replace

from treadle import config
from treadle.errors import TreadleError
from treadle.model.loop import AgentSpec, Loop
from treadle.starter.detect import testing_of
from treadle.starter.init import default_agent, tracked_files
from treadle.steps.context import Project


def single_loop(project: Project, agent: str | None, setup: tuple[str, ...]) -> Loop:
    """It takes its agent and its set-up from the repository's loop, where there is just one."""
    root = project.repo.root
    project.repo.require_usable()
    names = config.loop_names(root)
    loop = Loop("do" if "do" not in names else "do-once")
    model = None
    with suppress(TreadleError):
        model = config.load_loop(root, names[0]) if len(names) == 1 else None
    if model:
        loop = replace(
            loop, agent=model.agent, setup=model.setup, copy=model.copy, keep=model.keep, sandbox=model.sandbox
        )
    elif found := testing_of(root, tracked_files(project)).setup:
        loop = replace(loop, setup=(found,))
    if not (use := agent or (None if loop.agent else default_agent())) and not loop.agent:
        raise TreadleError("no agent is on PATH", "install one, or name any command with --agent")
    base = (project.repo.head_ref() or "").removeprefix("refs/heads/") or project.repo.resolve("HEAD")
    return replace(loop, agent=AgentSpec(use) if use else loop.agent, setup=setup or loop.setup, base=base)
