"""Finding the attempt that `next` began and `ingest` has not ended."""

from treadle.errors import TreadleError
from treadle.ledger import loops_at_work
from treadle.ledger.attempts import AttemptRecord
from treadle.project.context import Project


def handed_out(project: Project, name: str | None, *, resumable: bool = False) -> AttemptRecord | None:
    """The attempt that waits for `ingest`. The ledger alone names it: the agent may delete the loop file."""
    loops = [loop for loop in loops_at_work(project.database) if name in (None, loop)] if project.has_ledger else []
    attempts = [out for loop in loops for out in project.ledger(loop).attempts.open()]
    waiting = [out for out in attempts if out.awaits_ingest or (resumable and out.order.agent is None)]
    for out in waiting:
        if out.place != str(project.repo.root):
            fix = f"go there, or drop it with `treadle retry {out.order.task.id}`"
            raise TreadleError(f"`{out.order.task.id}` was handed out in {out.place}", fix)
    if len(waiting) > 1:
        raise TreadleError("more than one loop has handed out a task", f"name one of {', '.join(loops)}")
    return waiting[0] if waiting else None
