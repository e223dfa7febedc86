"""One lister for each kind of source."""

from importlib import import_module

from treadle.backlog.listers.base import Lister
from treadle.backlog.listers.task_file import TaskFileLister
from treadle.project.context import Context
from treadle.sources.sweeps import Sweep


def lister_for(context: Context) -> Lister:
    """Make the lister for the loop's source.

    Each kind in `sources.sweeps.kinds` has a module here, which only its loops load.
    """
    if not isinstance(context.source, Sweep):
        return TaskFileLister(context)
    kind = type(context.source).__name__
    lister: Lister = getattr(import_module(f"{__name__}.{kind.lower()}"), f"{kind}Lister")(context, context.source)
    return lister
