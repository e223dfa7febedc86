"""Conflicts in earlier work, which an agent finds in its files with git's markers.

A model resolves them. A command such as a codemod cannot, and simply makes its edit again. So where a file has been
edited and every one of its conflicts is still as it was given, those give way to the base's lines, and the gates judge
what is left. In a file that was not touched, or resolved only in part, the markers stay and the gates refuse them.
"""

from msgspec.structs import replace

from treadle.git.conflicts import conflicts_in
from treadle.git.objects import Objects
from treadle.model.attempt import Order, Snapshot


def without_bypassed_conflicts(objects: Objects, order: Order, snapshot: Snapshot) -> Snapshot:
    edits = {}
    for path in order.briefing.conflicts:
        given, left = objects.item(order.start, path), objects.item(snapshot.tree, path)
        if not (given and left and left.is_file) or given == left:
            continue
        content, conflicts = objects.read(left), list(conflicts_in(objects.read(given)))
        if conflicts and all(conflict.marked in content for conflict in conflicts):
            for conflict in conflicts:
                content = content.replace(conflict.marked, b"".join(conflict.ours))
            edits[path] = objects.write(content, left.mode)
    if not edits:
        return snapshot
    tree = objects.edit(snapshot.tree, edits)
    commit = objects.scratch_commit(tree, order.base)
    return replace(snapshot, commit=commit, tree=tree, changed=tree != objects.tree_of(order.base))
