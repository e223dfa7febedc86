"""Gate: a part of a task lands without the checks that only the whole can pass, so it leaves alone what they run."""

import posixpath
from collections.abc import Sequence

from msgspec.structs import replace

from treadle.gates.candidate import Candidate
from treadle.gates.harness import test_parts
from treadle.gates.rulings import Refusal, Ruling
from treadle.gates.scripts import scripts_run_by
from treadle.git.objects import Change, Objects
from treadle.model.attempt import Order
from treadle.text import listed, words_of


def judge(candidate: Candidate) -> Ruling:
    if paths := changed_final_check_files(candidate.objects, candidate.order, candidate.changes):
        why = "the whole task's checks rest on these, so only its last part may change them"
        return Refusal("out_of_scope", f"{why}. Put new tests in a new file: {listed(paths)}")
    return None


def changed_final_check_files(objects: Objects, order: Order, changes: Sequence[Change]) -> list[str]:
    """List the changed harness, and old tests that those checks may run. Only the last part may change them."""
    final = order.task.final_check
    if not final:
        return []
    parts = test_parts(objects, replace(order, task=replace(order.task, check=final)), changes)
    altered = (part for part in parts if part.with_old != part.change.new and not order.is_exempt(part.path))
    return [
        part.path
        for part in altered
        if not part.is_test or any(_may_run(objects, order.base, check, part.path) for check in final)
    ]


def _may_run(objects: Objects, base: str, check: str, test: str) -> bool:
    """Whether a check may run this test. One that names files, and runs no script, runs only those."""
    words = [posixpath.normpath(word.partition("::")[0]) for word in words_of(check)[1:] if word[:1] not in ("-", "")]
    paths = [word for word in words if word[0].isalnum() and _is_path(word)]
    is_narrow = paths and not any(objects.item(base, script) for script in scripts_run_by(objects, base, [check]))
    return not is_narrow or any(f"/{word}/" in f"/{test}/" for word in words)


def _is_path(word: str) -> bool:
    """Whether a word is one path, with a folder or a suffix. A glob or a pattern may stand for any."""
    is_plain = all(letter.isalnum() or letter in "_./-" for letter in word)
    return is_plain and ("/" in word or posixpath.splitext(word)[1][1:].isalpha())
