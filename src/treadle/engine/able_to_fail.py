"""Before the first call: a check that cannot fail would pass any work, so the loop is refused."""

import hashlib
import posixpath
from collections.abc import Callable
from typing import TYPE_CHECKING

from treadle.model.attempt import Order
from treadle.project.context import Context
from treadle.text import words_of

if TYPE_CHECKING:
    from treadle.workspace.slot import Slot


def require_able_to_fail(context: Context, order: Order, slot: Callable[[], "Slot"], halt: Callable[[], bool]) -> None:
    """See the loop's checks notice broken tests, unless they have done so before."""
    if not (order.prove and order.before):
        return
    needs_one = not (order.task.check or order.hidden_checks)
    file, question = context.pool.state / "able-to-fail" / context.loop.name, _question(context, order)
    answers = file.read_text(errors="replace").split() if file.is_file() else []
    if f"{question}:one" in answers or (not needs_one and question in answers):
        return
    from treadle.gates.canary import find_blind_check, may_run_tests
    from treadle.gates.checks import Checker

    checker = Checker.outside_an_attempt(slot(), "broken-tests", halt)
    if blind := find_blind_check(checker, order.base, order.before, needs_one=needs_one):
        fix = f"{blind.fix}. If it is not meant to run tests, set `prove: false`"
        raise context.loop.error("check", blind.message, fix)
    was_tried = any(not run.setup for run in checker.runs)
    if not was_tried and any(may_run_tests(run.command) for run in order.before):
        return  # there may be tests to break next time
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(f"{question}:one" if needs_one else question)


def _question(context: Context, order: Order) -> str:
    """A digest of the checks, and of the files in which such a fault is usually brought in."""
    checks = context.loop.standing_checks
    words = {posixpath.normpath(word) for check in checks for word in words_of(check)}
    paths = sorted(word for word in words if word.endswith((".sh", ".bash")))
    if "make" in words:
        paths.append("Makefile")
    if words & {"npm", "pnpm", "yarn"}:
        paths.append("package.json")
    items = [context.repo.objects.item(order.base, path) for path in paths]
    return hashlib.sha256(ascii((checks, items)).encode()).hexdigest()
