"""`treadle prove` inside a worker's call, where the task, the base and the checks are known."""

import os
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec.structs import replace

from treadle import patterns
from treadle.agents.result import find_result
from treadle.attempt.objections import with_standing_tests
from treadle.errors import TreadleError
from treadle.gates.verify import verify
from treadle.git.detached import remove
from treadle.git.repo import Repo
from treadle.model.attempt import Order
from treadle.prove.answer import Answer, answer_to
from treadle.prove.files import tree_of_checkout
from treadle.sources import open_source
from treadle.workspace.pool import WorkspacePool
from treadle.workspace.slot import Slot
from treadle.workspace.tree import snapshot_of


class _InnerPool(WorkspacePool):
    """Workspaces inside the call's own folder, which is all that its sandbox lets it write."""

    @cached_property
    def slots(self) -> Path:
        return self.state / "workspaces"

    @cached_property
    def environment(self) -> dict[str, str]:
        return dict(os.environ)


class _InnerSlot(Slot):
    @cached_property
    def identity(self) -> dict[str, str]:
        """It shares the call's port and database, since any other may be a neighbour's."""
        return {name: os.environ.get(name, "") for name in ("TREADLE_WORKSPACE", "TREADLE_PORT")}

    def environment(self, *, logins: bool = False) -> dict[str, str]:
        """Imports that would lead to the person's checkout must be turned to this workspace too."""
        variables = super().environment(logins=logins)
        elsewhere = (variables["TREADLE_ELSEWHERE"], os.environ.get("TREADLE_ELSEWHERE"))
        return variables | {"TREADLE_ELSEWHERE": "|".join(filter(None, elsewhere))}


def judge_own_work(repo: Repo, order_file: Path) -> Answer:
    order, given = msgspec.json.decode(order_file.read_bytes(), type=tuple[Order, list[str]])
    # The call's sandbox is around all of this already.
    order = replace(order, loop=replace(order.loop, sandbox="off", network="host", parallel=1))
    repo.state = order_file.parent.with_name("prove")
    pool, objects = _InnerPool.of(repo, order.loop), repo.objects
    tree, source = tree_of_checkout(repo, patterns.under(given)), open_source(repo.root, order.loop)
    tree = objects.edit(tree, {path: old for path, old, _ in objects.changes(order.base, tree) if source.owns(path)})
    snapshot = with_standing_tests(objects, order, snapshot_of(objects, order, tree, ()))
    if not snapshot.changed:
        raise TreadleError("nothing has changed yet", "do the task, and run it again")
    result, _ = find_result(Path(os.environ.get("TREADLE_RESULT", os.devnull)), "", pool.mask)
    remove(pool.attempt_folder(""))
    with _InnerSlot.take(pool) as slot:
        if order.loop.setup and slot.check_out(order.base, pool.attempt_folder(order.id) / "setup.log", lambda: False):
            fix = "run the checks yourself, and end. Treadle judges your work afterwards, with all that `setup` needs"
            raise TreadleError("`setup` cannot run again inside your call, which is no fault of your work", fix)
        verdict = verify(order, snapshot, result, slot, lambda: False)
    return answer_to(order, verdict)
