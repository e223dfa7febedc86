"""A loop whose file was renamed takes over what it did under its old name."""

import hashlib

from treadle.errors import TreadleError
from treadle.ledger import loops_with, rename_loop
from treadle.ledger.facts import Fact
from treadle.model.loop import Loop
from treadle.project.context import Context


def remember_instructions(context: Context) -> None:
    context.ledger.facts.set(Fact.INSTRUCTIONS, _digest(context.loop))


def follow_renaming(context: Context, *, to_run: bool) -> list[str]:
    """Let a loop that has no tasks yet take over from its old name. Returns what to tell the user."""
    project, loop = context.project, context.loop
    orphans = set(loops_with(project.database, Fact.SOURCE_STAMP)) - {loop.name, *project.loop_names()}
    alike = [name for name in sorted(orphans) if _has_the_same_tasks(context, name)]
    # Another job on the same list is another loop, and only its instructions tell it apart.
    former = [name for name in alike if project.ledger(name).facts.get(Fact.INSTRUCTIONS, str) == _digest(loop)]
    if len(former) != 1:
        return _ask_once(context, alike[0], to_run=to_run) if alike else []
    old = Loop(former[0])
    counts = project.ledger(old.name).tasks.counts()
    if counts["running"] or counts["in_review"] or project.is_running(old.name):
        fix = f"give {loop.file} its old name until that work has ended"
        raise TreadleError(f"the loop `{old.name}` was renamed while it has work under way or in review", fix)
    if not project.is_scratch:  # the refs first: a crash in between leaves the ledger to be found again
        _move_refs(context, old)
    rename_loop(project.database, old.name, loop.name)
    return [f"`{loop.name}` was `{old.name}`, and goes on from there; its branch is {loop.branch} now"]


def _has_the_same_tasks(context: Context, name: str) -> bool:
    loop, ledger = context.loop, context.project.ledger(name)
    if last := ledger.attempts.latest():
        old = last.order.loop
        return (old.tasks, old.edit, old.makes_tries) == (loop.tasks, loop.edit, loop.makes_tries)
    return any(context.source.owns(row.file) for row in ledger.identities.all())


def _digest(loop: Loop) -> str | None:
    words = " ".join(loop.instructions.split())
    return hashlib.sha256(words.encode()).hexdigest() if words else None


def _ask_once(context: Context, old: str, *, to_run: bool) -> list[str]:
    """Nothing shows whether this is that loop, and doing its tasks again costs money."""
    doubt = f"`{context.loop.name}` has the tasks of `{old}`, whose file is gone, and other instructions"
    fix = "if it is that loop, give the file its old name, run it once, and then rename it"
    if not to_run or context.ledger.facts.has(Fact.RENAMING_ASKED):
        return [f"{doubt}, so it starts afresh; {fix}"]
    context.ledger.facts.set(Fact.RENAMING_ASKED, old)
    raise TreadleError(doubt, f"{fix}. If it is another job, run again")


def _move_refs(context: Context, old: Loop) -> None:
    repo, loop = context.repo, context.loop
    if repo.resolve(old.ref) and not repo.resolve(loop.ref):
        repo.git.run("branch", "--move", old.branch, loop.branch)
    moves: dict[str, str | None] = {}
    for ref, commit in repo.refs(old.kept_ref("")).items():
        moves |= {ref: None, loop.kept_ref(ref.removeprefix(old.kept_ref(""))): commit}
    if moves:
        repo.set_refs(moves)
