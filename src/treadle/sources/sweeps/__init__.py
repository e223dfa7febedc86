"""Sources that cannot be read from one file. Here are their settings and formats; `steps.sweeps` lists them."""

from treadle.model.loop import Loop
from treadle.sources.base import NoSource


class Sweep(NoSource):
    """It has no task file, so there is nothing to tick, and `read` is not how it is listed."""

    repeats = True  # whether `repeat` means anything for it

    def supports_until_dry(self, loop: Loop) -> bool:
        """Tell whether `until_dry` has something to repeat."""
        return self.repeats and not loop.edit
