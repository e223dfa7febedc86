"""The sites that hold issues and pull requests. Each is one file here, behind `base.Forge`."""

import math
from collections.abc import Callable
from importlib import import_module

from treadle.errors import Halted
from treadle.forges.address import FORGES, Address
from treadle.forges.base import Forge
from treadle.process.clock import Clock

_SLICE = 0.25


class HaltingClock(Clock):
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
    forge: Forge = getattr(import_module(f"{__name__}.{address.kind}"), FORGES[address.kind])(address, clock)
    return forge
