"""Ticking tasks in a tree."""

from collections.abc import Collection

from treadle.errors import TreadleError
from treadle.git.objects import Item, Objects
from treadle.sources.base import Source


def ticked(objects: Objects, source: Source, tree: str, path: str, ids: Collection[str]) -> str:
    item = objects.item(tree, path)
    if not item or not item.is_file:
        return tree
    content = objects.read(item)
    try:
        changed = source.tick(path, content, ids)
    except TreadleError:  # this version of the file is not a task list; the ledger still knows what is done
        return tree
    return tree if changed == content else objects.edit(tree, {path: objects.write(changed, item.mode)})


def unticked(
    objects: Objects, source: Source, path: str, before: str, tip: str, task: str, others: Collection[str]
) -> Item | None:
    """Give the tip's task file without this task's tick, made from the version `before` it, where only ticks differ."""
    now = objects.item(tip, path)
    try:
        content = source.tick(path, objects.read(objects.item(before, path)), others)
        return (
            objects.write(content, now.mode) if now and source.tick(path, content, [task]) == objects.read(now) else now
        )
    except TreadleError:
        return now
