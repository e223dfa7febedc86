"""The line with which a test runner ends. It shows that the suite ran, even where no single test can be told."""

import re

from treadle.suites.case import COLOUR

_TOTALS = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        r"^Ran [1-9]\d* tests? in ",  # unittest
        r"(?i)(?<![\d.])[1-9]\d* (?:(?:tests?|checks?|specs?|assertions?) )?(?:pass|fail)(?:ed|ing)?\b",  # most others
        r"^[#ℹ] (?:tests|pass) +[1-9]|^1\.\.[1-9]",  # node, and TAP
        r"^(?:ok  |FAIL)\t(?!.*no tests to run)",  # Go
        r"^[1-9]\d* (?:examples?|runs|tests?|specs?), \d+ |^OK \([1-9]\d* tests?|Tests run: [1-9]",  # Ruby, PHP, Java
        r"(?i)^[^\w\n]{0,8}(?:all )?(?:(?:tests?|checks?) )?(?:ok|pass(?:ed)?)[.!]?$",  # a script of one's own
    )
]
_FAILURES = re.compile(
    r"(?i:(?<![\d.])[1-9]\d* (?:(?:tests?|specs?) )?(?:failed|failing|failures?)\b)|, [1-9]\d* errors?\b"
    r"|^FAIL|^\s*not ok\b|^[#ℹ] fail +[1-9]|(?:Failures|Errors): [1-9]",
    re.MULTILINE,
)


def count_no_failure(output: str) -> bool:
    """Whether a runner's totals are there, and count no failed test."""
    return bool(kinds_in(output)) and not _FAILURES.search(COLOUR.sub("", output))


def kinds_in(output: str) -> int:
    """How many kinds of runner say that they have run tests."""
    text = COLOUR.sub("", output).replace("\r\n", "\n")
    return sum(bool(pattern.search(text)) for pattern in _TOTALS)
