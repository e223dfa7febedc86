"""What the verifier's word makes of the gates' verdict. It can settle a doubt of theirs, and never undo a refusal."""

from msgspec.structs import replace

from treadle.gates.proof import hold_for
from treadle.gates.requirements import confirmed
from treadle.git.repo import Repo
from treadle.model.attempt import Flag, Order, Verdict
from treadle.model.verification import Verification
from treadle.text import one_line

_OF_OLD_TESTS = ("tests_changed", "tests_removed")


def with_verifiers_word(repo: Repo, order: Order, verdict: Verdict, *, approved: bool) -> Verdict:
    """Complete a verdict once the verifier has had its say. Doing so twice changes nothing, as a crash may need."""
    if not verdict.tree or (order.awaits_verifier and not approved):
        return verdict
    seen = order.verification or Verification()
    is_accepted = seen.accepts(verdict.expectations)
    if order.verification:
        flags = [_with_quote(flag, seen) if is_accepted else flag for flag in verdict.flags if flag.kind != "doubt"]
        verdict = replace(
            verdict,
            verified=seen.passed and seen.work == order.id,
            requirements=confirmed(repo, verdict, seen.requirements),
            objections=tuple(replace(one, output="") for one in seen.objections),
            flags=(*flags, *(Flag("doubt", one_line(doubt, 1000)) for doubt in seen.doubts)),
        )
    if verdict.expectations and order.judge_of_test_changes == "verifier" and not is_accepted:
        verdict = replace(verdict, proof="proved" if verdict.witnesses or verdict.of_metric else "held")
        if verdict.kind == "pass":
            return replace(verdict, kind="hold", reason="tests_changed", detail=_why_not_accepted(verdict, seen, order))
    if verdict.verified and verdict.proof == "held":
        return replace(verdict, proof="judged")
    if verdict.kind == "pass" and verdict.lands_unproved and order.prove == "strict":
        hold = hold_for(verdict.untestable)
        return replace(verdict, kind="hold", reason=hold.reason, detail=hold.detail)
    return verdict


def _with_quote(flag: Flag, seen: Verification) -> Flag:
    quote = f' ("{seen.asked_by}")'
    return replace(flag, detail=flag.detail.removesuffix(quote) + quote) if flag.kind in _OF_OLD_TESTS else flag


def _why_not_accepted(verdict: Verdict, seen: Verification, order: Order) -> str:
    tests = "; ".join(flag.detail for flag in verdict.flags if flag.kind in _OF_OLD_TESTS)
    if seen.asked_by or seen.work != order.id:
        why = "the verifier has not seen them as they are now"
    else:
        why = "the verifier quotes no words of the task that ask for that"
    return f"the work changes or removes old tests, and {why}: {tests}"
