"""What `prove` has found, as data and in words."""

from collections.abc import Iterator

from msgspec import Struct

from treadle.model.attempt import Order, Verdict
from treadle.reports.landed import witness_name
from treadle.reports.wording import flag_words, requirement_words
from treadle.text import indented, listed

_NEXT = {
    "unproved": "Add a test that fails without the change. If none can, as with a refactoring, a person has to judge.",
    "check_failed": "Make the check pass.",
    "tests_changed": "Restore those tests. If the change is meant to alter what they expect, a person has to agree.",
    "protected": "Those files run with a person's rights, so a person has to agree.",
    "objection": "Copy that test into the project, and mend what it shows.",
}


class Answer(Struct, frozen=True):
    verdict: Verdict
    only_documents: bool = False

    @property
    def is_accepted(self) -> bool:
        return self.verdict.kind == "pass"

    @property
    def _proved_by(self) -> list[str]:
        return [witness_name(name) for name in self.verdict.witnesses]

    def as_json(self) -> dict[str, object]:
        verdict = self.verdict
        return {
            "proof": verdict.proof,
            "proved_by": self._proved_by,
            "reason": verdict.reason,
            "detail": verdict.detail or ("only documents changed" if self.only_documents else ""),
            "flags": verdict.flags,
        }

    @property
    def headline(self) -> str:
        verdict = self.verdict
        if not self.is_accepted:
            return "Not proved." if verdict.kind == "fail" else "A person has to decide."
        if self.only_documents:
            return "Only documents changed, so there is nothing to prove."
        if verdict.proof == "held":
            return "Not proved. It would land as unproved, with your reason on show."
        if verdict.proof == "judged" and not verdict.verified:
            return "It passes, and another agent will judge what no test shows."
        standing = "Proved" if verdict.proof == "proved" else "Accepted"
        return f"{standing}, and verified." if verdict.verified else f"{standing}."

    @property
    def what_next(self) -> str:
        return _NEXT.get(self.verdict.reason or "", "")

    def evidence(self) -> Iterator[str]:
        verdict = self.verdict
        if verdict.witnesses:
            yield f"fails without the change, and passes with it: {listed(self._proved_by, 5)}"
        yield from (f"! {flag_words(flag.kind)}: {flag.detail}" for flag in verdict.flags)
        yield from map(requirement_words, verdict.requirements)

    def lines(self) -> Iterator[str]:
        yield self.headline
        yield from (indented(line, 2) for line in (self.verdict.detail, *self.evidence()) if line)
        if self.what_next:
            yield f"Next: {self.what_next}"


def answer_to(order: Order, verdict: Verdict) -> Answer:
    return Answer(verdict, only_documents=not order.prove)
