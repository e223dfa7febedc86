"""Tasks that merely add their lines next to each other, as each does that adds a test to the end of a file.

Git calls it a conflict to take one of them without the other, or in another order. But they have been checked together,
and neither changes a line of the other, so each can stand alone. What a person wrote is never merged in this way.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence

from treadle.git.conflicts import Conflict, conflicts_in
from treadle.git.objects import Merged
from treadle.project.context import Context
from treadle.stack import messages
from treadle.stack.patches import patches_of


class Neighbours:
    def __init__(self, context: Context, base: str) -> None:
        self._context, self._repo, self._objects, self._base = context, context.repo, context.repo.objects, base
        self._lines: dict[str, set[bytes]] = defaultdict(set)  # by file
        self._read: dict[str, set[str]] = defaultdict(set)  # and the commits that those have been read from

    def resolved(self, merged: Merged, commit: str) -> Merged:
        """The merge of a task's commit, without the conflicts that are only of neighbours."""
        files = {}
        for path in merged.conflicts:
            item = self._objects.item(merged.tree, path)
            if item and item.is_file:
                content = side_by_side(self._objects.read(item), self._lines_of_tasks(path, commit))
                if content is not None:
                    files[path] = self._objects.write(content, item.mode)
        return Merged(self._objects.edit(merged.tree, files), [path for path in merged.conflicts if path not in files])

    def _lines_of_tasks(self, path: str, commit: str) -> set[bytes]:
        """The lines that tasks have added to a file since this commit's branch left the base, on either side."""
        if commit not in self._read[path] and (fork := self._repo.merge_base(self._base, commit)):
            heads = filter(None, (self._base, commit, self._repo.resolve(self._context.loop.ref)))
            commits = self._repo.log("--full-history", "--no-merges", *heads, f"^{fork}", path=path)
            unread = [one for one in commits if one.commit not in self._read[path]]
            self._read[path].update(one.commit for one in unread)
            for patch in patches_of(self._context, [one for one in unread if one.trailers(messages.ATTEMPT)]):
                self._lines[path] |= patch.lines_added(self._objects, path)
        return self._lines[path]


def side_by_side(content: bytes, lines_of_tasks: Collection[bytes]) -> bytes | None:
    """Resolve a file's conflicts, where each only adds lines beside those of other tasks. None otherwise."""
    conflicts = list(conflicts_in(content))
    for conflict in conflicts:
        others = {line for line in set(conflict.ours) ^ set(conflict.before) if line.strip()}
        lines = _resolved(conflict) if all(line in lines_of_tasks for line in others) else None
        if lines is None:
            return None
        content = content.replace(conflict.marked, b"".join(lines))
    return content if conflicts else None


def _resolved(conflict: Conflict) -> list[bytes] | None:
    _, ours, before, theirs = conflict
    added = len(theirs) - len(before)
    if added <= 0:
        return None
    after, ahead = theirs[len(before) :], theirs[:added]
    if theirs[: len(before)] == before and _is_apart(before, after) and _is_apart(ours, after):
        return [*ours, *after]
    if theirs[added:] == before and _is_apart(ahead, before) and _is_apart(ahead, ours):
        return [*ahead, *ours]
    return None


def _is_apart(upper: Sequence[bytes], lower: Sequence[bytes]) -> bool:
    """Whether the lower lines begin something of their own. Indented further, they would be a part of the upper."""
    above, below = ([len(line) - len(line.lstrip()) for line in lines if line.strip()] for lines in (upper, lower))
    return not (above and below) or below[0] <= min(above)
