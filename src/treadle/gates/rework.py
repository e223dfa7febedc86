"""The base of a rework as it would be without the task's own unmerged commits.

The tests that those commits wrote are no old tests: nobody has merged them. So a rework that changes one is judged
together with them, as the task's whole work.
"""

from difflib import SequenceMatcher

from treadle.git.objects import Item, Objects
from treadle.model.attempt import Order
from treadle.sources.base import Source


def base_without_own_work(objects: Objects, source: Source, order: Order) -> str | None:
    """None where there is no such work, or later work has changed its lines."""
    tree = order.base
    for commit in reversed(order.unmerged):
        if not objects.resolve(f"{commit}^"):
            return None
        ticks = {c.path: c.new for c in objects.changes(f"{commit}^", commit) if source.owns(c.path)}
        before = objects.edit(f"{commit}^", ticks)
        reverted = objects.apply(commit, before, tree)
        versions = {path: [objects.item(one, path) for one in (before, commit, tree)] for path in reverted.conflicts}
        files = {path: _reverted_by_line(objects, *items) for path, items in versions.items()}
        if not all(files.values()):
            return None
        tree = objects.edit(reverted.tree, files)
    return objects.scratch_commit(tree, order.base) if order.unmerged else None


def _reverted_by_line(objects: Objects, before: Item | None, after: Item | None, now: Item | None) -> Item | None:
    """Git calls it a conflict when later work merely adds the next line, as the next task's test does."""
    if not (after and now and after.is_file and now.is_file):
        return None
    old, own, lines = (objects.read(item).splitlines(keepends=True) for item in (before, after, now))
    kept = SequenceMatcher(None, own, lines).get_matching_blocks()
    for kind, old_start, old_end, start, end in reversed(SequenceMatcher(None, old, own).get_opcodes()):
        if kind != "equal":
            block = next((block for block in kept if block.a <= start and end <= block.a + block.size), None)
            if not block:
                return None
            lines[start + block.b - block.a : end + block.b - block.a] = old[old_start:old_end]
    return objects.write(b"".join(lines), now.mode)
