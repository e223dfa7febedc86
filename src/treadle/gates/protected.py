"""Gate: a change to what runs with a person's rights, such as hooks, CI and agents' settings, waits for them."""

import re

from treadle import patterns
from treadle.gates.candidate import Candidate
from treadle.gates.rulings import Hold, Ruling
from treadle.git.objects import SUBMODULE, Change, Objects
from treadle.suites import layouts
from treadle.text import listed

_HOOK_VERSION = re.compile(rb"""(?m)^(?P<key>[ \t]*rev:[ \t]*)["']?v?(?P<version>\d+(?:\.\d+)+)["']?""")


def judge(candidate: Candidate) -> Ruling:
    if candidate.approved:
        return None
    if paths := [change.path for change in candidate.changes if _is_protected(candidate, change)]:
        return Hold("protected", f"it passes, but changes protected files: {listed(paths)}")
    return None


def _is_protected(candidate: Candidate, change: Change) -> bool:
    if candidate.order.is_exempt(change.path):
        return False
    if change.new and change.new.mode == SUBMODULE:  # it brings in code that no diff shows
        return True
    if patterns.matcher(candidate.order.loop.protect)(change.path):
        return True
    return patterns.matcher(layouts.SETTINGS)(change.path) and not _only_upgrades_hooks(candidate.objects, change)


def _only_upgrades_hooks(objects: Objects, change: Change) -> bool:
    """Whether only the versions of hooks rise. A hook that the person chose is a dependency like any other."""
    if not (change.path.endswith(".pre-commit-config.yaml") and change.old and change.new):
        return False
    old, new = objects.read(change.old), objects.read(change.new)
    if _HOOK_VERSION.sub(rb"\g<key>", old) != _HOOK_VERSION.sub(rb"\g<key>", new):
        return False
    was, now = ([list(map(int, v.split(b"."))) for _, v in _HOOK_VERSION.findall(text)] for text in (old, new))
    return len(was) == len(now) and all(before <= after for before, after in zip(was, now, strict=True))
