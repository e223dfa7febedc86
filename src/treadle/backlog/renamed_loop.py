"""A loop whose file was renamed takes over what it did under its old name."""

from difflib import SequenceMatcher

from treadle.errors import TreadleError
from treadle.ledger import loops_with, rename_loop
from treadle.ledger.facts import Fact
from treadle.model.loop import Loop
from treadle.project.context import Context

_ALIKE = 0.8


def follow_renaming(context: Context) -> list[str]:
    """For a loop that has no tasks yet. Returns what to tell the user."""
    project, loop = context.project, context.loop
    orphans = set(loops_with(project.database, Fact.SOURCE_STAMP)) - {loop.name, *project.loop_names()}
    former = [name for name in sorted(orphans) if _was(context, name)]
    if len(former) != 1:
        return []
    old = Loop(former[0])
    counts = project.ledger(old.name).tasks.counts()
    if counts["running"] or counts["in_review"] or project.is_running(old.name):
        fix = f"give {loop.file} its old name until that work has ended"
        raise TreadleError(f"the loop `{old.name}` was renamed while it has work under way or in review", fix)
    if not project.is_scratch:  # the refs first: a crash in between leaves the ledger to be found again
        _move_refs(context, old)
    rename_loop(project.database, old.name, loop.name)
    return [f"`{loop.name}` was `{old.name}`, and goes on from there; its branch is {loop.branch} now"]


def _was(context: Context, name: str) -> bool:
    """Another job on the same list is another loop."""
    loop, ledger = context.loop, context.project.ledger(name)
    if last := ledger.attempts.latest():
        was = last.order.loop
        alike = SequenceMatcher(None, was.instructions.split(), loop.instructions.split()).ratio() >= _ALIKE
        return (was.tasks, was.edit) == (loop.tasks, loop.edit) and alike
    return any(context.source.owns(row.file) for row in ledger.identities.all())


def _move_refs(context: Context, old: Loop) -> None:
    repo, loop = context.repo, context.loop
    if repo.resolve(old.ref) and not repo.resolve(loop.ref):
        repo.git.run("branch", "--move", old.branch, loop.branch)
    moves: dict[str, str | None] = {}
    for ref, commit in repo.refs(old.kept_ref("")).items():
        moves |= {ref: None, loop.kept_ref(ref.removeprefix(old.kept_ref(""))): commit}
    if moves:
        repo.set_refs(moves)
