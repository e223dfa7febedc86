"""A short, made-up history of a Python project, with one commit of each common kind."""

from pathlib import Path

from harness import git

_SOURCE, _TESTS = "shop.py", "tests/test_shop.py"
_START = {
    ".gitignore": "__pycache__/\n",
    "README.md": "# Shop\n",
    "pytest.ini": "[pytest]\naddopts = --disable-plugin-autoload\n",
    _SOURCE: """\
def cents(text):
    return int(float(text) * 100)


def postage(total):
    return 500


def label(amount):
    return f"${amount / 100:.2f}"
""",
    _TESTS: """\
import pytest

import shop

PRICES = [
    ("1", 100),
]


@pytest.mark.parametrize(("text", "amount"), PRICES)
def test_cents(text, amount):
    assert shop.cents(text) == amount


def test_postage():
    assert shop.postage(100) == 500


def test_label():
    assert shop.label(250) == "$2.50"
""",
}
# Each edit is a file, the text to replace (nothing, to append) and the new text.
_COMMITS = {
    "Stop losing a cent on some prices": [
        (_SOURCE, "int(float", "round(float"),
        (_TESTS, "100),\n", '100),\n    ("0.29", 29),\n'),
    ],
    "Ship large orders free, and label nothing to pay as free": [
        (_SOURCE, "return 500", "return 0 if total >= 5000 else 500"),
        (_SOURCE, '.2f}"', '.2f}" if amount else "free"'),
        (_TESTS, "", '\n\ndef test_large_order():\n    assert shop.label(shop.postage(5000)) == "free"\n'),
    ],
    "Say that amounts are in cents": [("README.md", "", "\nAll amounts are in cents.\n")],
    "Name the threshold for free postage": [
        (_SOURCE, "5000", "FREE_FROM"),
        (_SOURCE, "def cents", "FREE_FROM = 5000\n\n\ndef cents"),
    ],
    "Say in a test's name what it covers": [(_TESTS, "test_postage", "test_small_order")],
    "Raise the postage to six dollars": [(_SOURCE, "else 500", "else 600"), (_TESTS, "== 500", "== 600")],
}


def generate(root: Path) -> str:
    """Makes the repository, and returns the range to replay."""
    (root / "tests").mkdir(parents=True)
    git(root, "init", "-q", "-b", "main")
    for title, edits in {"Start": [(path, "", text) for path, text in _START.items()], **_COMMITS}.items():
        for path, old, new in edits:
            (root / path).touch()
            text = (root / path).read_text()
            (root / path).write_text(text.replace(old, new) if old else text + new)
        git(root, "add", "-A")
        git(root, "commit", "-qm", title)
    return f"main~{len(_COMMITS)}..main"
