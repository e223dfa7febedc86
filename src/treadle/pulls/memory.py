"""What the ledger knows of each task's pull request."""

from msgspec import Struct

from treadle.ledger import Ledger
from treadle.model.task import Proof

_OPEN = "pulls"


class Notes(Struct, frozen=True, omit_defaults=True):
    """These stand in the pull request's own text too, so they outlive the ledger."""

    task: str
    title: str = ""  # a digest, since an id such as T001 comes again in the next list
    revision: str = ""  # of the issue that the work was done for
    checked: str = ""  # the last commit that passed the checks
    proof: Proof | None = None
    answered: tuple[int, ...] = ()  # reviews
    excused: str = ""  # the head whose failing CI a person has let stand
    ci_mends: int = 0  # since a person last had a say
    calls: int = 0
    priced: int = 0  # calls whose cost is known
    cost_usd: float = 0.0


class Mend(Struct, frozen=True, omit_defaults=True):
    """Why a pull request has gone back to the agent."""

    summary: str
    evidence: str = ""
    reviews: tuple[int, ...] = ()
    ci: bool = False
    redoes: str = ""  # the head whose change conflicts, and is made again on the base


class Followed(Struct, frozen=True, omit_defaults=True):
    number: int
    url: str
    notes: Notes
    mend: Mend | None = None
    inherited: Notes | None = None  # what a ledger that is gone had spent


class Ended(Struct, frozen=True):
    """The last pull request of a task's whose end has been dealt with."""

    number: int
    merged: bool = False


class Memory:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def followed(self) -> dict[str, Followed]:
        """The open ones, by task."""
        return self._ledger.facts.get(_OPEN, dict[str, Followed]) or {}

    def follow(self, task: str, followed: Followed) -> None:
        with self._ledger.transaction():
            self._ledger.facts.set(_OPEN, {**self.followed(), task: followed})

    def ended(self, task: str) -> Ended:
        return self._ledger.facts.get(f"pull {task}", Ended) or Ended(0)

    def end(self, task: str, ended: Ended) -> None:
        with self._ledger.transaction():
            self._ledger.facts.set(_OPEN, {other: pull for other, pull in self.followed().items() if other != task})
            self._ledger.facts.set(f"pull {task}", ended)
