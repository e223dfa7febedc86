"""Gate: what a tool loses when it writes a file anew: its executable bit, its being a link, or its line ends."""

import os
import posixpath

from treadle.gates.candidate import Candidate
from treadle.gates.damage import content_of
from treadle.gates.rulings import Refusal, Ruling
from treadle.git.objects import Change
from treadle.model.attempt import Stage
from treadle.text import listed

_PLAIN, _EXECUTABLE, _LINK = "100644", "100755", "120000"
_SETTINGS = (".gitattributes", ".editorconfig")


def judge(candidate: Candidate) -> Ruling:
    if candidate.approved or candidate.stage == Stage.REWRITTEN:  # what the project's own formatter does is meant
        return None
    changes = [change for change in _with_moves(candidate) if not candidate.order.is_exempt(change.path)]
    losses = [f"{change.path} {loss}" for change in changes if (loss := _loss_in(candidate, change))]
    if not losses:
        return None
    return Refusal("unfit", f"{listed(losses)}. If the task asks for that, a person must put the path in `allow`")


def changed_line_ends(old: bytes, new: bytes) -> str:
    """The kind of line end that the old text had, if most of the lines that were kept have the other kind now."""
    if b"\0" in old or b"\0" in new or (b"\r\n" not in old and b"\r\n" not in new):
        return ""
    was, now = ({line.rstrip(b"\r"): line.endswith(b"\r") for line in text.split(b"\n")[:-1]} for text in (old, new))
    kept = was.keys() & now.keys()
    turned = [line for line in kept if was[line] != now[line]]
    if len(turned) < 2 or 2 * len(turned) <= len(kept):
        return ""
    return "CRLF" if was[turned[0]] else "LF"


def _with_moves(candidate: Candidate) -> list[Change]:
    """The changed files, and those that were moved as they were, each with its old version."""
    gone = {old.oid: old for _, old, new in candidate.changes if old and not new and candidate.objects.size(old)}
    return [Change(path, old or gone.get(new.oid), new) for path, old, new in candidate.changes if new]


def _loss_in(candidate: Candidate, change: Change) -> str:
    path, old, new = change
    if not (old and new and new.is_file):
        return ""
    if old.mode == _LINK:
        target = os.fsdecode(candidate.objects.read(old))
        reached = posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
        is_there = candidate.objects.item(candidate.tree, reached)
        return f"was a link. Restore it, and edit {target} instead" if is_there else ""
    was, now = content_of(candidate.objects, old), content_of(candidate.objects, new)
    was_a_script = was.startswith(b"#!") and not now.startswith(b"#!")
    if (old.mode, new.mode) == (_EXECUTABLE, _PLAIN) and not was_a_script and not _is_meant(candidate, change):
        return "has lost its executable bit. Run `chmod +x` on it"
    ends = changed_line_ends(was, now)
    if ends and not _is_meant(candidate, change) and not _has_line_ends_set(candidate, path):
        return f"has other line ends throughout. Save it with {ends}, as it was"
    return ""


def _is_meant(candidate: Candidate, change: Change) -> bool:
    """Whether nothing else happens to the file, and either the task names it or the work does nothing else."""
    task = candidate.order.task
    if change not in candidate.changes or not _keeps_its_text(candidate, change):
        return False
    others = (other for other in candidate.changes if posixpath.basename(other.path) not in _SETTINGS)
    return change.path in f"{task.title}\n{task.body}" or all(_keeps_its_text(candidate, other) for other in others)


def _keeps_its_text(candidate: Candidate, change: Change) -> bool:
    was, now = (content_of(candidate.objects, item).replace(b"\r\n", b"\n") for item in (change.old, change.new))
    return bool(change.old and change.new) and was == now


def _has_line_ends_set(candidate: Candidate, path: str) -> bool:
    """Whether git itself converts this file's line ends, or the work changes the settings that say so."""
    if any(posixpath.basename(change.path) in _SETTINGS for change in candidate.changes):
        return True
    answer = candidate.pool.repo.git.records("check-attr", "-z", "text", "eol", "--", path)
    text, eol = answer[2], answer[5]
    return text == "set" or (eol != "unspecified" and text == "unspecified")
