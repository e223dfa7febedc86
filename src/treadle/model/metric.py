"""A number that decides about work, and what measuring it has shown."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from treadle.i18n import tr

Difference = Literal["better", "same", "worse"]  # same: within the noise


class Metric(Struct, frozen=True, omit_defaults=True):
    command: Annotated[str, Meta(pattern=r"^\s*[^\s\x00][^\x00]*$", description="a command that prints a number")]
    better: Annotated[Literal["lower", "higher"], Meta(description="lower or higher")] = "lower"
    target: Annotated[float, Meta(gt=-1e300, lt=1e300, description="a number")] | None = None

    def cost(self, number: float) -> float:
        """Turn a number so that less is better."""
        return number if self.better == "lower" else -number

    def is_reached_by(self, number: float) -> bool:
        return self.target is not None and self.cost(number) <= self.cost(self.target)


class Reading(Struct, frozen=True):
    """Several runs on the same files."""

    median: float
    spread: float = 0  # their standard deviation

    def __str__(self) -> str:
        if not self.spread:  # then a change in a late digit counts too
            return number_text(self.median, 8)
        return f"{number_text(self.median)} ± {number_text(self.spread, 2)}"


class Measurement(Struct, frozen=True, omit_defaults=True):
    command: str
    difference: Difference
    before: Reading
    after: Reading
    runs: int  # of both together
    is_ratchet: bool = False
    anchor: str = ""  # of a ratchet: the earlier commit that the next work is held to, beside its base

    @property
    def figures(self) -> str:
        before, after = self.before.median, self.after.median
        change = f"{(after - before) / abs(before):+.1%}, " if before else ""
        return f"{self.before} → {self.after} ({change}{tr('{n} runs', n=self.runs)})"


class Try(Struct, frozen=True, omit_defaults=True):
    """One worker's attempt to improve a metric."""

    task: str
    attempt: int  # among those of its task, from 1
    outcome: str  # `landed`, `waiting`, or the reason why it did not land
    idea: str = ""  # in the agent's words
    detail: str = ""  # of that reason
    measurement: Measurement | None = None
    base: str = ""
    commit: str = ""  # with its files, if it changed any


def number_text(number: float, digits: int = 4) -> str:
    """Write a number with this many significant digits, and with all of its whole part."""
    return f"{number:,.0f}" if 10**digits <= abs(number) < 1e18 else f"{float(f'{number:.{digits}g}'):,.{digits + 2}g}"
