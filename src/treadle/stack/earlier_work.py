"""A task's earlier work: finding its commits, and making it again on another tip."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

from treadle.errors import TreadleError
from treadle.git.objects import Merged
from treadle.model.task import TaskRecord
from treadle.project.base import find_base
from treadle.project.context import Context
from treadle.stack import messages
from treadle.stack.neighbours import Neighbours
from treadle.stack.patches import Patch, patches_at, patches_between, without_undone
from treadle.stack.signs import has_patch


class Carried(NamedTuple):
    """Earlier work on a new tip."""

    tree: str  # with git's markers where lines conflict
    conflicts: Sequence[str] = ()
    conflicting_diff: str = ""  # what the work did to those files


def own_commit(context: Context, record: TaskRecord) -> str:
    """The commit with this task's work and no other. After a squash it is on one of the loop's own refs."""
    task, repo = record.task.id, context.repo
    assert record.commit
    found = repo.log("-1", record.commit) if repo.resolve(record.commit) else []
    if record.history.work and not (found and found[0].trailers(messages.ATTEMPT) == [record.history.work]):
        search = ("--fixed-strings", f"--grep={messages.ATTEMPT}: {record.history.work}")
        found += repo.log(*search, f"--glob={context.loop.kept_ref('*')}")
    for commit in found:
        if len(commit.parents) == 1 and len(commit.trailers(messages.TASK)) == 1:
            return commit.commit
    raise TreadleError(f"the work of `{task}` is no longer in a commit of its own", "revert it by hand")


def with_reworked(context: Context, commit: str) -> list[str]:
    """This commit of a task, after the earlier ones that it is a rework of."""
    commits: list[str] = []
    earlier: str | None = commit
    while earlier and earlier not in commits and context.repo.resolve(earlier):
        commits.insert(0, earlier)
        attempt = context.ledger.attempts.get(messages.trailer(context.repo.log("-1", earlier)[0], messages.ATTEMPT))
        # A rework that began from work which was set aside has all of that in it.
        earlier = attempt.order.redo if attempt and not attempt.order.aside else None
    return commits


def landed_commits(context: Context, record: TaskRecord) -> list[str]:
    """A done task's commits, oldest first, as far as they can be told apart from other tasks'."""
    with suppress(TreadleError):
        return with_reworked(context, own_commit(context, record)) if record.commit else []
    return []


def commits_on_branch(context: Context, tasks: Collection[str]) -> list[str]:
    """The commits of these tasks that the loop's branch has and the base has not, oldest first."""
    repo, landed_for = context.repo, context.ledger.attempts.landed_for
    with suppress(TreadleError):  # the next run says what is wrong with the base
        if tip := repo.resolve(context.loop.ref):
            commits = patches_between(context, find_base(context).commit, tip)
            return [one.commit for one in without_undone(commits) if any(landed_for(a) in tasks for a in one.attempts)]
    return []


def carried_to(context: Context, record: TaskRecord, tip: str) -> Carried | None:
    """What the task has so far, set aside or not landed yet, made on this tip. None if it has nothing."""
    objects, changes = context.repo.objects, _changes_so_far(context, record, tip)
    if not changes:
        return None
    neighbours, aside = Neighbours(context, tip), record.history.aside

    def made_on(tree: str, old: str, new: str) -> Merged:
        made = _applied(context, old, new, tree)
        return (
            neighbours.resolved(made, aside.commits[-1]) if aside and context.repo.resolve(aside.commits[-1]) else made
        )

    tree = objects.tree_of(tip)
    for place, (old, new) in enumerate(changes):
        made = made_on(tree, old, new)
        if made.conflicts:
            for later_old, later_new in changes[place + 1 :]:  # as one change, or the markers would nest
                new = _applied(context, later_old, later_new, new).tree
            made = made_on(tree, old, new)
            only_those = objects.edit(old, {path: objects.item(new, path) for path in made.conflicts})
            diff = objects.diff(old, only_those if only_those != objects.tree_of(old) else new)
            return Carried(made.tree, made.conflicts, diff.decode(errors="replace"))
        tree = made.tree
    return Carried(tree)


def _changes_so_far(context: Context, record: TaskRecord, tip: str) -> list[tuple[str, str]]:
    """Pairs of a tree before and after, oldest first. Ticks are made again when the work lands."""
    objects, aside = context.repo.objects, record.history.aside
    attempt = context.ledger.attempts.get(record.history.work)
    snapshot = attempt.work.snapshot if attempt and attempt.work else None
    latest = (
        [(attempt.order.base, snapshot.commit)]
        if attempt and snapshot and context.repo.resolve(snapshot.commit)
        else []
    )
    if not aside or (attempt and latest and attempt.order.aside == aside.commits):
        return latest
    patches = _parts_first(context, record, patches_at(context, aside.commits))
    changes = [
        (patch.parent, objects.edit(patch.parent, {c.path: c.new for c in patch.changes if c.path in patch.paths}))
        for patch in patches
        if not has_patch(context, tip, patch)
    ]
    is_among_them = any(record.history.work in patch.attempts for patch in patches)
    return changes if is_among_them else [*changes, *latest]


def _parts_first(context: Context, record: TaskRecord, patches: Sequence[Patch]) -> list[Patch]:
    """Put commits in the order that they landed in. A part may have been set aside later than its whole."""
    parts = [part.task.id for part in context.ledger.tasks.parts_of(record.task.id)]

    def turn(patch: Patch) -> int:
        task = context.ledger.attempts.landed_for(next(iter(patch.attempts), None))
        return parts.index(task) if task in parts else len(parts)

    return sorted(patches, key=turn)


def _applied(context: Context, old: str, new: str, onto: str) -> Merged:
    objects = context.repo.objects
    if objects.tree_of(old) == objects.tree_of(onto):
        return Merged(objects.tree_of(new), [])
    return objects.apply(old, new, onto)
