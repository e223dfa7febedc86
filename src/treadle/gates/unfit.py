"""Gate: what never lands unasked. Secrets are cut out of a snapshot at once, as it may go to another machine."""

import os
import re
from collections.abc import Sequence

from treadle.gates.candidate import Candidate
from treadle.gates.damage import Damage, content_of, is_oversized
from treadle.gates.rulings import Refusal, Ruling
from treadle.git.objects import Change, Item
from treadle.model.attempt import Order, Snapshot
from treadle.text import listed, one_line
from treadle.workspace.pool import WorkspacePool
from treadle.workspace.secrets import CUT, TOO_LARGE, secrets_in_file, without_secrets
from treadle.workspace.tree import snapshot_of

_WAS_CUT = re.compile(re.escape(CUT).replace(b"%s", rb"([^\]\n]{1,200})"))
_SHOWN = 20


def judge(candidate: Candidate) -> Ruling:
    order = candidate.order
    if found := faults_in(candidate.pool, order, candidate.changes, approved=candidate.approved):
        return Refusal("unfit", found)
    ignored = [path for path in candidate.snapshot.ignored if not order.is_exempt(path)]
    if ignored and not candidate.approved:
        fix = "Add a rule with `!` to .gitignore for it and its folder, or move it. If it is generated, delete it"
        return Refusal("unfit", f"the change uses {listed(ignored)}, which .gitignore keeps out of commits. {fix}")
    return None


def scrubbed(pool: WorkspacePool, order: Order, snapshot: Snapshot) -> Snapshot:
    """Mark each secret, and each file that no remote would take, that is still in a snapshot. The gate refuses marks.

    The workspace has done so before anything was stored, but for the files that one of git's filters changes.
    """
    objects, exempt = pool.repo.objects, order.is_exempt
    edits: dict[str, Item | None] = {}
    for change in objects.changes(order.base, snapshot.tree):
        content = content_of(objects, change.new)
        clean = without_secrets(pool.repo, pool.mask, order.base, content, keys=not exempt(change.path))
        if is_oversized(objects, change) and not exempt(change.path):
            clean = TOO_LARGE
        if change.new and clean != content:
            edits[change.path] = objects.write(clean, change.new.mode)
    return (
        snapshot_of(objects, order, objects.edit(snapshot.tree, edits), snapshot.forbidden, snapshot.ignored)
        if edits
        else snapshot
    )


def faults_in(pool: WorkspacePool, order: Order, changes: Sequence[Change], *, approved: bool) -> str:
    """Why the change may not land, or nothing. A person can ask for anything but one of their own secrets."""
    objects, exempt = pool.repo.objects, order.is_exempt
    damage = Damage(objects, order.base, changes, [*pool.slots.glob("*/work"), *pool.worktrees])
    found = []
    for change in changes:
        content, asked_for = content_of(objects, change.new), approved or exempt(change.path)
        named = content if change.old else os.fsencode(f"{change.path}\n") + content
        secrets = [what for _, what in secrets_in_file(pool.repo, pool.mask, order.base, named, keys=not asked_for)]
        if marks := set(_WAS_CUT.findall(content)):
            marks -= set(_WAS_CUT.findall(content_of(objects, change.old)))
        if marks:
            what = ", ".join(sorted(map(os.fsdecode, marks)))
            problem = f"held {what}. That has been cut out: delete the file, or replace the mark that is left in it"
        elif secrets:
            problem = f"holds {', '.join(dict.fromkeys(secrets))}"
        else:
            problem = "" if asked_for else damage.of(change)
        found += [one_line(f"{change.path} {problem}", 500)] if problem else []
    more = [f"and {len(found) - _SHOWN:,} more files"] if len(found) > _SHOWN else []
    return pool.mask.text("\n".join([*found[:_SHOWN], *more]))
