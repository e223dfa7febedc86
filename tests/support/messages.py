"""The messages that a catalogue must have."""

import ast
import re
from pathlib import Path
from typing import get_args

import treadle
from treadle.ledger.journal import EventKind
from treadle.model import reasons, stops
from treadle.reports.coverage import COVERED

SOURCE = Path(treadle.__file__).parent
_IN_A_TEMPLATE = r"""\b(?:tr\((?:'([^']*)'|"([^"]*)")|counted\([^()]*, '([^']*)'\))"""


def messages():
    """Each with its plural, or None."""
    found = {row.words: None for row in (*reasons.MEANINGS.values(), *stops.STOPS.values())}
    found |= dict.fromkeys([*get_args(EventKind), *COVERED])
    for file in sorted(SOURCE.rglob("*.py")):
        if "treadle.i18n" in (text := file.read_text()):
            for call in (node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Call)):
                name = getattr(call.func, "id", "")
                texts = [a.value for a in call.args if isinstance(a, ast.Constant) and isinstance(a.value, str)]
                if texts and name in ("tr", "later", "plural"):
                    found[texts[0]] = texts[1] if name == "plural" else None
                elif texts and name == "counted":
                    found |= _counted(texts[0])
    for file in sorted(SOURCE.rglob("*.html")):
        for single, double, noun in re.findall(_IN_A_TEMPLATE, file.read_text()):
            found |= _counted(noun) if noun else {single or double: None}
    return found


def _counted(noun):
    return {f"{{n}} {noun}": f"{{n}} {noun}s"}


def sentences(*places):
    """Each line of each string in these folders of the source, with `{0}` and so on for its values."""
    files = (file for place in places for file in (SOURCE / place).rglob("*.py"))
    return {line for file in files for text in _strings(ast.parse(file.read_bytes())) for line in _lines(text)}


def _strings(tree):
    inner = set()
    for node in ast.walk(tree):  # a node comes before those inside it
        if isinstance(node, ast.Expr):
            inner.add(node.value)
        elif isinstance(node, ast.Call) and ast.unparse(node.func).startswith(("re.", "tr", "later", "plural")):
            inner.update(node.args)
        if isinstance(node, ast.JoinedStr):
            inner.update(node.values)
        if node not in inner and isinstance(node, ast.JoinedStr):
            yield "".join(part.value if isinstance(part, ast.Constant) else "\0" for part in node.values)
        elif node not in inner and isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield re.sub(r"\{(0|task|)\}", "{0}", node.value)


def _lines(text):
    for line in text.split("\n"):
        first, *others = line.split("\0")
        yield first + "".join(f"{{{number}}}{literal}" for number, literal in enumerate(others))
