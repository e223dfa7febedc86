"""Keeping logs, refs and workspaces within bounds. Work that is held or has not landed is never touched."""

from treadle.git.detached import remove
from treadle.steps.context import Context

KEPT_ATTEMPTS = 500


def prune(context: Context, keep: int = KEPT_ATTEMPTS) -> None:
    loop, ledger = context.loop, context.ledger
    if attempts := ledger.attempts.prunable(keep):
        context.repo.set_refs(
            {loop.kept_ref(f"{kind}/{id}"): None for id in attempts for kind in ("attempts", "commits")}
        )
        for attempt in attempts:
            remove(context.site.attempt_folder(attempt))
        ledger.attempts.mark_pruned(attempts)
    context.site.prune_slots()
