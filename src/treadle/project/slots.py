"""The workspaces of one command, each taken when first needed."""

from contextlib import ExitStack
from typing import TYPE_CHECKING

from treadle.project.context import Context

if TYPE_CHECKING:
    from treadle.workspace.slot import Slot


class Slots:
    def __init__(self, context: Context, stack: ExitStack) -> None:
        self._context = context
        self._stack = stack
        self._free: list[Slot] = []

    def spare(self) -> "Slot":
        """A free slot, for use until the next `take`."""
        if not self._free:
            from treadle.workspace.slot import Slot  # `next` mostly needs none

            self._free.append(self._stack.enter_context(Slot.take(self._context.pool)))
        return self._free[-1]

    def take(self) -> "Slot":
        self.spare()
        return self._free.pop()

    def give_back(self, slot: "Slot") -> None:
        self._free.append(slot)
