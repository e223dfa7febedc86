"""Tasks that the source reads by itself: from a file, a folder or a forge."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from treadle.backlog.at_base import task_place
from treadle.backlog.intake import DELIVERED, is_current, take_in
from treadle.backlog.listers.base import Lister
from treadle.sources.base import is_on_forge


class TaskFileLister(Lister):
    def list_cheaply(self, *, to_run: bool) -> list[str]:
        context, place = self.context, task_place(self.context)
        source = place.source
        stamp = source.stamp()
        if is_current(context, stamp, to_run=to_run):
            return []
        # An agent in the checkout may have ticked every box.
        if context.project.has_ledger and any(attempt.order.here for attempt in context.ledger.attempts.open()):
            return []
        keep = DELIVERED if is_on_forge(source) else ()
        with _no_collection():
            return take_in(context, source.read(), stamp, to_run=to_run, keep=keep, place=place)


@contextmanager
def _no_collection() -> Iterator[None]:
    """Pause the garbage collector.

    A long list is millions of objects that all stay alive, and the collector would walk them again and again.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
