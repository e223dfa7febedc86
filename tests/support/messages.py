"""The messages that a catalogue must have."""

import ast
import re
from pathlib import Path
from typing import get_args

import treadle
from treadle.ledger.journal import EventKind
from treadle.model import reasons, stops

SOURCE = Path(treadle.__file__).parent
_IN_A_TEMPLATE = r"""\b(?:tr\((?:'([^']*)'|"([^"]*)")|counted\([^()]*, '([^']*)'\))"""


def messages():
    """Each with its plural, or None."""
    found = {row.words: None for row in (*reasons.MEANINGS.values(), *stops.STOPS.values())}
    found |= dict.fromkeys(get_args(EventKind))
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
