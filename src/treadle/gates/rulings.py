"""What a gate may say of a candidate. A gate that has nothing against it returns None."""

from collections.abc import Sequence
from typing import NamedTuple

from treadle.model.task import Reason


class Refusal(NamedTuple):
    """The work may not land, and no later gate looks at it."""

    reason: Reason
    detail: str
    failed_tests: Sequence[str] = ()
    needs_person: bool = False  # no further call could mend it


class Hold(NamedTuple):
    """The work may land once a person approves it. A later gate can still refuse it."""

    reason: Reason
    detail: str


class Rewritten(NamedTuple):
    """A check has rewritten files, as a formatter does. This tree goes through the gates in the candidate's place."""

    tree: str


Ruling = Refusal | Hold | Rewritten | None
