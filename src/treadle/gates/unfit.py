"""Gate: what never lands unasked. Secrets are cut out of a snapshot at once, as it may go to another machine."""

import os
import re
from collections.abc import Iterator, Sequence

from treadle.gates.candidate import Candidate
from treadle.gates.damage import LARGEST_FILE, Damage, content_of, is_oversized
from treadle.gates.rulings import Refusal, Ruling
from treadle.git.objects import Change, Item
from treadle.model.attempt import Order, Snapshot
from treadle.process.secrets import is_placeholder
from treadle.text import listed, one_line
from treadle.workspace.pool import WorkspacePool
from treadle.workspace.tree import snapshot_of

_PRIVATE_KEY = re.compile(
    rb"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----[^-]{0,200}?(?:DEK-Info: \S+\s+)?"
    rb"([A-Za-z0-9+/]{40,}+)[^-]{0,20000}+(?:-----END [A-Z0-9 ]+-----)?"
)
_CUT = b"[%s removed %%s]" % b"Treadle"  # in two parts, or this file would seem to hold one
_WAS_CUT = re.compile(re.escape(_CUT).replace(b"%s", rb"([^\]\n]{1,200})"))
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
    """Put a mark in the place of each secret, and of each file that no remote would take. The gate refuses marks."""
    objects, exempt = pool.repo.objects, order.is_exempt
    edits: dict[str, Item | None] = {}
    for change in objects.changes(order.base, snapshot.tree):
        content = clean = content_of(objects, change.new)
        if is_oversized(objects, change) and not exempt(change.path):
            clean = _CUT % f"more than {LARGEST_FILE // 2**20} MB, which forges refuse".encode()
        for secret, what in _secrets(pool, order.base, content, keys=not exempt(change.path)):
            clean = clean.replace(secret, _CUT % what.encode(errors="replace"))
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
        secrets = [what for _, what in _secrets(pool, order.base, content, keys=not asked_for)]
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


def _secrets(pool: WorkspacePool, base: str, content: bytes, *, keys: bool) -> Iterator[tuple[bytes, str]]:
    """Find the secrets in a file, each with words for it. What the base has committed already is none."""

    def is_new(value: bytes) -> bool:
        return bool(pool.repo.git.try_run("grep", "-qF", "-f", "-", base, "--", stdin=value).exit_code)

    for key in _PRIVATE_KEY.finditer(content) if keys else ():
        if is_new(key[1]):
            yield key[0], "a private key"
    for value, name in sorted(pool.mask.names.items(), key=lambda pair: -len(pair[0])):
        if (secret := os.fsencode(value)) in content and not is_placeholder(name, value) and is_new(secret):
            yield secret, f"the value of {name}"
