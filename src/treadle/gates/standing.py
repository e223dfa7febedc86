"""What proof and the `prove` setting make of work that has passed its checks."""

from typing import Literal, NamedTuple

from treadle.model.task import Proof, Prove


class Standing(NamedTuple):
    kind: Literal["pass", "hold", "fail"]
    proof: Proof | None = None
    is_excused: bool = False  # it needed proof, and has only the agent's reason for giving none


def standing_of(
    prove: Prove, *, is_shown: bool, changes_expectations: bool, approved: bool, has_reason: bool, is_reviewed: bool
) -> Standing:
    """Decide whether work lands, and as what.

    `is_shown`: a test or a check fails without it. `has_reason`: the agent says why none can.
    `is_reviewed`: a reviewer will judge that reason.
    """
    if is_shown:
        return Standing("pass", "judged" if changes_expectations else "proved")
    if not prove:
        return Standing("pass", "held")
    if approved:
        return Standing("pass", "judged")
    if not has_reason:
        return Standing("fail")
    if is_reviewed:
        return Standing("pass", "judged", is_excused=True)
    if prove == "strict":
        return Standing("hold", is_excused=True)
    return Standing("pass", "held", is_excused=True)
