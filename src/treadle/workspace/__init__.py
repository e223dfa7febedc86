"""Where agents work and checks run: a slot outside the repository, or the user's own checkout."""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from treadle.model.attempt import Order, Snapshot
from treadle.model.loop import AgentSpec


class Place(Protocol):
    """Somewhere an agent can work."""

    @property
    def folder(self) -> Path: ...

    @property
    def result_file(self) -> Path: ...

    def prepare(self, order: Order, halt: Callable[[], bool]) -> None:
        """Make the files those of `order.start`."""

    def snapshot(self, order: Order) -> Snapshot:
        """Record the files as they are now, without any edit to the task file."""

    def is_prepared_for(self, order: Order) -> bool:
        """Whether it was prepared for this attempt, and nothing has taken its place."""

    def release(self) -> None:
        """Give the place up, now that the agent's work is safe elsewhere."""

    def environment(self) -> dict[str, str]: ...

    def sandbox_arguments(self, who: AgentSpec, *, read_only: bool) -> list[str]: ...
