"""Keeping logs, refs and workspaces within bounds. Work that is held or has not landed is never touched."""

from treadle.git.detached import remove
from treadle.git.repo import Logged
from treadle.landing import messages
from treadle.steps.context import Context

KEPT_ATTEMPTS = 500
KEPT_BRANCHES = 50


def prune(context: Context, keep: int = KEPT_ATTEMPTS) -> None:
    loop, ledger = context.loop, context.ledger
    if attempts := ledger.attempts.prunable(keep):
        context.repo.set_refs(
            {loop.kept_ref(f"{kind}/{id}"): None for id in attempts for kind in ("attempts", "commits")}
        )
        for attempt in attempts:
            remove(context.site.attempt_folder(attempt))
        ledger.attempts.mark_pruned(attempts)
    _prune_former_branches(context)
    context.site.prune_slots()


def _prune_former_branches(context: Context) -> None:
    """Where the loop's branch stood before it started afresh. Only those whose every commit is a done task's go."""
    repo, tasks = context.repo, context.ledger.tasks
    old = list(repo.refs(context.loop.kept_ref("former")).items())[:-KEPT_BRANCHES]

    def is_done(commit: Logged) -> bool:
        task = messages.trailer(commit, messages.TASK)
        record = tasks.get(task) if task else None
        return record.state == "done" if record else bool(commit.trailers(messages.LOOP))

    if spent := [ref for ref, tip in old if all(map(is_done, repo.log(tip, "--not", "--branches")))]:
        repo.set_refs(dict.fromkeys(spent))
