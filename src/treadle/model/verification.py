"""What the verifier says of a change, and what has become of that."""

import hashlib

from msgspec import Struct

MOST_LOOKS = 2  # at one task


class Requirement(Struct, frozen=True):
    """One thing that a task asks for."""

    text: str = ""
    tests: tuple[str, ...] = ()  # that show it
    unconfirmed: tuple[str, ...] = ()  # tests that the verifier named, and that were not seen to pass


class Objection(Struct, frozen=True, omit_defaults=True):
    """A fault, as the verifier hands it in."""

    test: str = ""  # the path of a new file of tests
    message: str = ""
    asked_by: str = ""  # the words of the task that the test holds the work to


class TriedObjection(Struct, frozen=True, omit_defaults=True):
    """An objection that Treadle has judged by running its test."""

    test: str
    message: str
    dismissal: str = ""  # why it does not stand; it completes the sentence "its test ..."
    asked_by: str = ""  # empty where the work broke something
    blob: str = ""  # git's id for the file
    mode: str = ""
    command: str = ""  # that runs it
    failing: tuple[str, ...] = ()  # the tests that failed, where that command names them
    output: str = ""

    @property
    def stands(self) -> bool:
        return not self.dismissal


class Verification(Struct, frozen=True, omit_defaults=True):
    """How a task stands with the verifier."""

    looks: int = 0
    work: str = ""  # the attempt that it saw last
    passed: bool = False
    requirements: tuple[Requirement, ...] = ()
    objections: tuple[TriedObjection, ...] = ()  # those that stood, at either look
    doubts: tuple[str, ...] = ()  # what it said at its last look, and could not show
    complaint: str = ""  # for which the work went back with no test. That happens once
    asked_by: str = ""  # words of the task that ask for the changed expectations
    expectations: str = ""  # the digest of those

    def accepts(self, expectations: str) -> bool:
        """Whether the verifier has accepted just this diff of old tests."""
        return bool(self.asked_by) and self.expectations == digest_of(expectations)


def digest_of(diff: str) -> str:
    """Give a digest that stays the same when only the lines around the changes move."""
    changed = "\n".join(line for line in diff.splitlines() if line.startswith(("+", "-")))
    return hashlib.sha256(changed.encode(errors="replace")).hexdigest()[:16]
