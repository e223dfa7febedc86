"""The sites that hold issues and pull requests. Each is one file here, behind `base.Forge`."""

import math
from collections.abc import Callable

from treadle.clock import Clock
from treadle.errors import Halted
from treadle.forges.address import Address
from treadle.forges.base import Forge

_SLICE = 0.25


class Patience(Clock):
    """A clock whose waits end when the run is halted, since a rate limit can last for minutes."""

    def __init__(self, halt: Callable[[], bool] = lambda: False) -> None:
        self.halt = halt

    def sleep(self, seconds: float) -> None:
        for _ in range(math.ceil(seconds / _SLICE)):
            if self.halt():
                raise Halted
            super().sleep(_SLICE)


def open_forge(address: Address, clock: Clock) -> Forge:
    """Finds the token, and sends nothing yet."""
    if address.kind == "github":
        from treadle.forges.github import GitHub

        return GitHub(address, clock)
    from treadle.forges.gitea import Gitea

    return Gitea(address, clock)
