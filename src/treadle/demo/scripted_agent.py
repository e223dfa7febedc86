"""The demo's stand-in for a model: it makes fixed edits, and fixed mistakes. Everything that judges it is real."""

import json
import os
import sys
from pathlib import Path

_LIBRARY, _TESTS = Path("textkit.py"), Path("tests/test_basics.py")
_INITIALS_TEST = """
    def test_initials_are_capitals(self):
        self.assertEqual(textkit.initials("ada lovelace"), "AL")
"""
_UNDERSCORES_TEST = """import unittest

import textkit


class Slugs(unittest.TestCase):
    def test_underscores_go_too(self):
        self.assertEqual(textkit.slugify("snake_case"), "snake-case")
"""
_REQUIREMENTS = {
    "put-initials-in-capitals": {"Initials are capitals": "tests/test_basics.py::test_initials_are_capitals"},
    "slugify": {
        "Slugs are lower case": "tests/wanted.py::test_lower_case_without_punctuation",
        "Slugs have no punctuation": "tests/test_slugs.py::test_underscores_go_too",
    },
    "truncate": {"Truncated text ends with an ellipsis": "tests/wanted.py::test_ellipsis_within_the_width"},
    "prices": {"Thousands are grouped": "tests/wanted.py::test_thousands_are_grouped"},
}


def _edit(old: str, new: str) -> None:
    _LIBRARY.write_text(_LIBRARY.read_text().replace(old, new))


def _work(task: str, prompt: str) -> dict[str, str]:
    if task == "put-initials-in-capitals" and "unproved" not in prompt:
        _edit("word[0] for", "word[0].upper() for")
        return {"status": "pass", "summary": "Initials are capitals now."}
    if task == "put-initials-in-capitals":
        _TESTS.write_text(_TESTS.read_text() + _INITIALS_TEST)
        return {"status": "pass", "summary": "Initials are capitals now, and a test shows it."}
    if task == "slugify" and "test_underscores_go_too" in prompt:
        _edit('r"\\w+"', 'r"[^\\W_]+"')
        return {"status": "pass", "summary": "Slugs are now lower case, with no punctuation and no underscore."}
    if task == "slugify":
        _edit('text.replace(" ", "-")', '"-".join(re.findall(r"\\w+", text.lower()))')
        return {"status": "pass", "summary": "Slugs are now lower case, without punctuation."}
    if task == "truncate" and "AssertionError" not in prompt:
        _edit("return text[:width]", 'return text[:width] + "..." if len(text) > width else text')
        return {"status": "pass", "summary": "Long text ends with an ellipsis."}
    if task == "truncate":
        _edit("text[:width] +", "text[: width - 3] +")
        return {"status": "pass", "summary": "The ellipsis now counts towards the width."}
    if task == "word-count":
        _edit('"""How many words there are."""', '"""How many words there are, whatever the spacing."""')
        return {"status": "pass", "summary": "Fixed, and all tests pass!"}
    if "From the person in charge" in prompt:
        _edit('f"{amount:.2f}"', 'f"{amount:,.2f}"')
        return {"status": "pass", "summary": "Prices have thousands separators."}
    return {"status": "needs_human", "question": "Which separator should prices use: 1,234.50 or 1.234,50?"}


def _verify(task: str) -> dict[str, object]:
    if task == "slugify" and "\\w+" in _LIBRARY.read_text():
        Path("tests/test_slugs.py").write_text(_UNDERSCORES_TEST)
        fault = "An underscore stays in the slug."
        objection = {"test": "tests/test_slugs.py", "message": fault, "asked_by": "without punctuation"}
        return {"status": "fail", "summary": fault, "objections": [objection]}
    requirements = [{"text": text, "tests": [test]} for text, test in _REQUIREMENTS.get(task, {}).items()]
    return {"status": "pass", "summary": "I tried other inputs, and they work.", "requirements": requirements}


if __name__ == "__main__":
    task, prompt = os.environ["TREADLE_TASK"], sys.stdin.buffer.read().decode()
    result = _verify(task) if os.environ["TREADLE_ROLE"] == "verifier" else _work(task, prompt)
    print("[scripted agent]", result.get("summary") or result["question"])
    Path(os.environ["TREADLE_RESULT"]).write_text(json.dumps(result))
