"""Conflicts in earlier work, which an agent finds in its files with git's markers.

A model resolves them. A command such as a codemod cannot, and simply makes its edit again. So where a file has been
edited and every one of its conflicts is still as it was given, those give way to the base's lines, and the gates judge
what is left. In a file that was not touched, or resolved only in part, the markers stay and the gates refuse them.
"""

from collections.abc import Iterator

from msgspec.structs import replace

from treadle.git.objects import Objects
from treadle.model.attempt import Order, Snapshot

_BEGINS, _ENDS = b"<<<<<<< ", b">>>>>>> "
_DIVIDES = (b"||||||| ", b"=======")


def has_markers(content: bytes) -> bool:
    return any(_conflicts_in(content))


def without_bypassed_conflicts(objects: Objects, order: Order, snapshot: Snapshot) -> Snapshot:
    edits = {}
    for path in order.briefing.conflicts:
        given, left = objects.item(order.start, path), objects.item(snapshot.tree, path)
        if not (given and left and left.is_file) or given == left:
            continue
        content, conflicts = objects.read(left), list(_conflicts_in(objects.read(given)))
        if conflicts and all(whole in content for whole, _ in conflicts):
            for whole, of_the_base in conflicts:
                content = content.replace(whole, of_the_base)
            edits[path] = objects.write(content, left.mode)
    if not edits:
        return snapshot
    tree = objects.edit(snapshot.tree, edits)
    commit = objects.scratch_commit(tree, order.base)
    return replace(snapshot, commit=commit, tree=tree, changed=tree != objects.tree_of(order.base))


def _conflicts_in(content: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each conflict with its markers, and the lines of its first side."""
    lines: list[bytes] = []
    for line in content.splitlines(keepends=True):
        if lines or line.startswith(_BEGINS):
            lines.append(line)
        if lines and line.startswith(_ENDS):
            divide = next((at for at, one in enumerate(lines) if one.startswith(_DIVIDES)), 1)
            yield b"".join(lines), b"".join(lines[1:divide])
            lines = []
