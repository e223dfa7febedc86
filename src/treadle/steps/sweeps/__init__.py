"""Listing the sources that need git, a workspace, a command or the ledger."""

from importlib import import_module

from treadle.steps.context import Context
from treadle.steps.sweeps.base import Lister


def lister_for(context: Context) -> Lister:
    """Each kind in `sources.sweeps.kinds` has a module here, which only its loops load."""
    kind = type(context.source).__name__
    lister: Lister = getattr(import_module(f"{__name__}.{kind.lower()}"), f"{kind}Lister")(context, context.source)
    return lister
