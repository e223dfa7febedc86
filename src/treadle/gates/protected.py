"""Gate 6: changes to what runs with a person's rights, such as hooks, CI and agents' settings."""

import re
from collections.abc import Sequence

from treadle import patterns
from treadle.git.objects import Change, Objects
from treadle.model.attempt import Order
from treadle.suites import layouts

_HOOK_VERSION = re.compile(rb"""(?m)^(?P<key>[ \t]*rev:[ \t]*)["']?v?(?P<version>\d+(?:\.\d+)+)["']?""")


def protected_among(objects: Objects, order: Order, changes: Sequence[Change]) -> list[str]:
    by_default, by_loop = patterns.matcher(layouts.SETTINGS), patterns.matcher(order.loop.protect)
    guarded = (c for c in changes if by_loop(c.path) or (by_default(c.path) and not _only_upgrades_hooks(objects, c)))
    return [change.path for change in guarded if not order.is_exempt(change.path)]


def _only_upgrades_hooks(objects: Objects, change: Change) -> bool:
    """A newer release of a hook that the person chose is a dependency like any other."""
    if not (change.path.endswith(".pre-commit-config.yaml") and change.old and change.new):
        return False
    old, new = objects.read(change.old), objects.read(change.new)
    if _HOOK_VERSION.sub(rb"\g<key>", old) != _HOOK_VERSION.sub(rb"\g<key>", new):
        return False
    was, now = ([list(map(int, v.split(b"."))) for _, v in _HOOK_VERSION.findall(text)] for text in (old, new))
    return len(was) == len(now) and all(before <= after for before, after in zip(was, now, strict=True))
