"""A diff as data for a template: files, their lines, and each line's coloured pieces."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby

from msgspec import Struct
from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename
from pygments.token import Comment, Keyword, Name, Number, String

from treadle import patterns
from treadle.suites.layouts import TESTS
from treadle.text import visible

_MOST_COLOURED = 50_000
_COLOURS = ((Comment, "c"), (String, "s"), (Number, "n"), (Keyword, "k"), (Name.Function, "f"), (Name.Class, "f"))
_KINDS = {"+": "added", "-": "removed"}
_USUAL_HEADER = ("diff ", "index ", "--- ", "+++ ", "new file mode 100644")
Pieces = list[tuple[str, str]]  # a colour, and its text


class File(Struct, frozen=True):
    path: str
    is_test: bool
    lines: list[tuple[str, Pieces]]  # each with its kind


def files_in(diff: str, untested: Sequence[tuple[str, int, str]] = ()) -> list[File]:
    """Split a diff into files. Nothing in it is hidden, since a person approves what they see here."""
    return [_file(part, untested) for part in re.split(r"(?m)^(?=diff --git )", visible(diff)) if part]


def _file(text: str, untested: Sequence[tuple[str, int, str]]) -> File:
    header, *hunks = re.split(r"(?m)^(?=@@)", text)
    named = re.findall(r'(?m)^(?:--- "?a/|\+\+\+ "?b/|rename to )(.*?)"?\t?$', header)
    path = named[-1] if named else header.partition("\n")[0].rpartition(" b/")[2]
    lexer = _lexer_for(path.rpartition("/")[2]) if len(text) < _MOST_COLOURED else None
    lines = [("hunk", [("", line)]) for line in header.split("\n") if line and not line.startswith(_USUAL_HEADER)]
    marks = sorted((line, name) for file, line, name in untested if file == path)
    for hunk in hunks:
        heading, *body = hunk.removesuffix("\n").split("\n")
        lines.append(("hunk", [("", heading)]))
        number = int(heading.partition("+")[2].split()[0].partition(",")[0]) if heading.count("@@") > 1 else 0
        for line, own in zip(body, _coloured([line[1:] for line in body], lexer), strict=True):
            # Where a function begins above the hunk, its mark goes to the first line of it that is shown.
            while marks and marks[0][0] <= number:
                lines.append(("untested", [("", marks.pop(0)[1])]))
            lines.append((_KINDS.get(line[:1], ""), [("", line[:1]), *own]))
            number += not line.startswith(("-", "\\"))
    return File(path, patterns.matcher(TESTS)(path), lines)


def _coloured(lines: list[str], lexer: Lexer | None) -> list[Pieces]:
    text = "".join(f"{line}\n" for line in lines)
    tokens = list(lexer.get_tokens(text)) if lexer and lines else []
    if "".join(value for _, value in tokens) != text:  # no lexer, or one that has changed the text
        return [[("", line)] for line in lines]
    coloured: list[Pieces] = [[]]
    for colour, run in groupby(tokens, lambda token: _colour_of(token[0])):
        first, *others = "".join(value for _, value in run).split("\n")
        coloured[-1].append((colour, first))
        coloured += [[(colour, piece)] for piece in others]
    return coloured[:-1]


def _colour_of(token: tuple[str, ...]) -> str:
    return next((name for kind, name in _COLOURS if token[: len(kind)] == kind), "")


@lru_cache(1000)
def _lexer_for(name: str) -> Lexer | None:
    kind = find_lexer_class_for_filename(name)
    return kind(stripnl=False) if kind else None
