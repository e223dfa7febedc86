"""The work that waits to be merged, as the plan for a merge has it."""

import hashlib
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from treadle.git.command import Git
from treadle.git.worktree import Worktree
from treadle.project.base import Base
from treadle.project.context import Context
from treadle.reports.landed import Landed, landed_of, with_sizes
from treadle.stack.following import looking
from treadle.stack.patches import Patch
from treadle.stack.plan import HoldReason, Plan, Stack, plan
from treadle.stack.reading import Reading

_UNFINISHED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD")


class Withheld(Struct, frozen=True):
    """Work that has landed, and that a merge would not take."""

    id: str
    title: str
    reason: HoldReason
    detail: str


class Unmerged(Struct, frozen=True):
    landed: list[Landed] = []  # in the order of the merge
    withheld: list[Withheld] = []
    merge_by: Literal["git", "treadle"] | None = None


def unmerged_of(context: Context, base: Base | None) -> Unmerged:
    tip = context.repo.resolve(context.loop.ref)
    is_ahead = base and tip and not context.repo.contains(base.commit, tip)
    if not base or context.loop.deliver == "pr" or not (is_ahead or context.ledger.tasks.set_aside()):
        return Unmerged()
    with looking(context, base) as (seen, reading):
        stack, planned = reading.stack, plan(reading.stack, reading.replay, to_merge=True)
        holds = ((unit, planned.withheld[name]) for name, unit in stack.units.items() if name in planned.withheld)
        withheld = [Withheld(unit.id, unit.title, hold.reason, hold.detail) for unit, hold in holds]
        landed = _landed(seen, reading, planned)
    if not landed:
        return Unmerged([], withheld)
    return Unmerged(landed, withheld, "git" if _git_merges_alike(context, base, stack, planned) else "treadle")


def version_of(commits: Iterable[str]) -> str:
    """A name for exactly this work, so that a page can say what it showed."""
    return hashlib.sha256(" ".join(sorted(set(commits))).encode()).hexdigest()[:16]


def _landed(context: Context, reading: Reading, planned: Plan) -> list[Landed]:
    patches: dict[str, list[Patch]] = {name: [] for name in planned.taken}
    for patch in planned.patches:
        for name in patch.units:
            patches[name].append(patch)
    rows = []
    for name, own in patches.items():
        unit, record = reading.stack.units[name], reading.records.get(name)
        earlier = [attempt for patch in own[:-1] for attempt in patch.attempts]
        row = landed_of(context.ledger, record, earlier) if record else Landed(name, unit.title, "", kind=unit.kind)
        rows.append(replace(row, commit=own[-1].commit, commits=[patch.commit for patch in own]))
    return with_sizes(context, rows)


def _git_merges_alike(context: Context, base: Base, stack: Stack, planned: Plan) -> bool:
    """Whether `git merge`, typed in this checkout, would not stop and would give the plan's tree."""
    repo, tip = context.repo, stack.tip
    is_elsewhere = base.ref not in ("HEAD", repo.head_ref()) and repo.resolve(base.ref)
    fork = repo.merge_base(base.commit, tip) if tip else None
    if not (tip and fork) or is_elsewhere or any(repo.index.with_name(name).exists() for name in _UNFINISHED):
        return False
    is_forward = fork == base.commit
    if not is_forward and repo.config.get("merge.ff") == "only":
        return False
    merged = repo.objects.merge(base.commit, tip)
    if merged.conflicts or merged.tree != planned.tree:
        return False
    status = Worktree(Git.at(repo.root)).status(untracked=False)
    edited, changes = {*status.modified, *status.staged}, repo.objects.changes(base.commit, merged.tree)
    is_in_the_way = any(c.path in edited or (not c.old and (repo.root / c.path).exists()) for c in changes)
    return not is_in_the_way and (is_forward or not status.staged)
