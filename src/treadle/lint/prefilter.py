"""A cheap look at a contract's text, which spares most attempts the parser. It errs towards looking closer."""

import re
from collections.abc import Sequence

from treadle.lint.contract import LintedTask
from treadle.shell.tree import LONGEST_CHECK
from treadle.text import words_of

_SEARCH = re.compile(r"grep|\brg\b")
_NEGATION = re.compile(r"!|\s-\w*[zc]\b|\b(?:wc|exit|false|if)\b|--count|\$\?|\$\(|`")
_FILE_TESTS = ("-e", "-f", "-d", "-s", "-x")
_STARTS = re.compile(r"[;&|(!{]+|if|then|else|elif")


def is_suspect(contract: LintedTask, checks: Sequence[str]) -> bool:
    """Whether a rule that reads the shell could find an error. `checks` are those that may fail on the base."""
    checks = [check for check in checks if len(check) <= LONGEST_CHECK]
    negating = [check for check in contract.checks if len(check) <= LONGEST_CHECK and _NEGATION.search(check)]
    if any(map(_SEARCH.search, negating)):
        return True
    words = {check: words_of(check) for check in contract.checks}
    for check in negating:  # might something else demand what this one forbids?
        others = "\0".join(word for other in contract.checks if other != check for word in words[other])
        named = [word.strip("./") for word in words[check] if _starts_with_a_letter(word, "_./") and word != "test"]
        if len(set(named)) < len(named) or any(name in others for name in named if others):
            return True
    return any(_reaches_far(contract, check, words[check]) for check in checks)


def _reaches_far(contract: LintedTask, check: str, words: list[str]) -> bool:
    """Whether it starts a program that is missing, or names a path that the task may not change."""
    if "cd" in words or "$(" in check or (contract.permissions and _NEGATION.search(check)):
        return True
    searches = _SEARCH.search(check)
    for before, word, after in dict.fromkeys(zip([";", *words], words, [*words[1:], ";"], strict=False)):
        starts = _STARTS.fullmatch(before) and not _STARTS.fullmatch(word)
        if starts and set(word).isdisjoint("/=$") and not contract.evidence.has_program(word):
            return True
        searched = searches and not _starts_with_a_letter(after, "_")
        if (before in _FILE_TESTS or "." in word or "/" in word or searched) and not contract.may_change(word):
            return True
    return False


def _starts_with_a_letter(word: str, or_signs: str) -> bool:
    return word[:1].isalnum() or word.startswith(tuple(or_signs))
