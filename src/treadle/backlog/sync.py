"""Reading a loop's source, as every command does first."""

from treadle.backlog.listers import lister_for
from treadle.model.loop import Loop
from treadle.project.context import Context
from treadle.sources.base import Source
from treadle.sources.sweeps import Sweep


def sync(context: Context, *, to_run: bool = False) -> list[str]:
    """Read the source if it has changed, and return its warnings. On an error the ledger is as it was.

    `to_run` also refuses tasks that can be listed but not attempted. This never runs a source's command.
    """
    if to_run:
        _require_rounds(context.loop, context.source)
    warnings = []
    if context.project.has_ledger and context.ledger.listing.is_empty():
        from treadle.backlog.renamed_loop import follow_renaming

        warnings = follow_renaming(context, to_run=to_run)
    return [*warnings, *lister_for(context).list_cheaply(to_run=to_run)]


def _require_rounds(loop: Loop, source: Source) -> None:
    sweep = source if isinstance(source, Sweep) else None
    if loop.until_dry and not (sweep.supports_until_dry(loop) if sweep else not loop.edit):
        fix = "use it with `tasks: {command: CMD}`, with `edit: false`, or with `metric` and no `tasks`; or remove it"
        raise loop.error("until_dry", "`until_dry` has nothing to repeat here", fix)
    if loop.repeat and sweep and not sweep.repeats:
        raise loop.error("repeat", "this source's tasks cannot be repeated", "remove `repeat`: each run asks it anew")
