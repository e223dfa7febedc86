"""The flag for work that says that it is not finished: an empty function, a TODO, or a linter that is silenced."""

from collections import Counter
from collections.abc import Iterator

from treadle import patterns
from treadle.gates.candidate import Candidate
from treadle.gates.damage import content_of
from treadle.git.objects import Change, Item
from treadle.suites import layouts
from treadle.test_source.functions import unfinished_functions
from treadle.text import one_line

_TO_DO = ("TODO", "FIXME")
# How a comment or an attribute begins that silences a linter or a type checker.
_SUPPRESSIONS = (
    *("noqa", "ruff: noqa", "flake8: noqa", "type: ignore", "type:ignore", "pyright: ignore", "mypy: ignore"),
    *("pylint: disable", "nosec", "eslint-disable", "oxlint-disable", "biome-ignore", "@ts-ignore", "@ts-nocheck"),
    *("@ts-expect-error", "rubocop:disable", "rubocop:todo", "standard:disable", "nolint", "lint:ignore", "NOLINT"),
    *("shellcheck disable", "swiftlint:disable", "phpcs:ignore", "@phpstan-ignore", "[allow(", "![allow("),
    *("@SuppressWarnings", "@Suppress"),
)
_NOT_OUR_CODE = ("*.md", "*.rst", "*.txt", "*.min.*", "*.snap", "vendor/", "third_party/", "node_modules/", "testdata/")
_LARGEST = 2**20  # bytes; a larger file was not written by hand


def find(candidate: Candidate) -> list[str]:
    changes = [change for change in candidate.changes if not patterns.matcher(_NOT_OUR_CODE)(change.path)]
    return [*_empty_functions(candidate, changes), *_new_marks(candidate, changes)]


def marks_in(path: str, content: bytes) -> list[str]:
    """The comments and attributes that put something off, or silence a linter. Tests may do the latter."""
    suppressions = () if patterns.matcher(layouts.TESTS)(path) else _SUPPRESSIONS
    if not any(sign.encode() in content for sign in (*_TO_DO, *suppressions)):
        return []
    lines = (line.strip() for remark in _remarks_in(path, content) for line in remark.splitlines())
    if path.endswith("__init__.py"):  # an import that it does not use is how a package exports a name
        lines = (line for line in lines if not line.endswith(("noqa: F401", "noqa: F403")))
    return [line for line in lines if _puts_off(line) or any(part.startswith(suppressions) for part in _parts_of(line))]


def _empty_functions(candidate: Candidate, changes: list[Change]) -> Iterator[str]:
    """Those that only moved to another file are not new."""
    tests = {part.path for part in candidate.parts if part.with_new == part.change.new}
    texts = {path: (_code(candidate, old), _code(candidate, new)) for path, old, new in changes if path not in tests}
    found = [(path, name) for path, (old, new) in texts.items() for name in unfinished_functions(path, old, new)]
    if found:
        moved = {name for path, (old, new) in texts.items() for name in unfinished_functions(path, new, old)}
        yield from (f"{path}: {name} does nothing" for path, name in found if name not in moved)


def _new_marks(candidate: Candidate, changes: list[Change]) -> Iterator[str]:
    """Those of which the change has more than it had, so that none counts that was only moved."""
    marks = {path: marks_in(path, _code(candidate, new)) for path, _, new in changes}
    if not any(marks.values()):
        return
    known = {path: Counter(marks_in(path, _code(candidate, old))) for path, old, _ in changes}
    freed = sum((known[path] - Counter(found) for path, found in marks.items()), Counter[str]())
    for path, found in marks.items():
        added = Counter(found) - known[path]
        yield from (f"{path}: {one_line(mark, 100)}" for mark in added - freed)
        freed -= added


def _code(candidate: Candidate, item: Item | None) -> bytes:
    """A file's content, unless a program has written it."""
    content = content_of(candidate.objects, item) if candidate.objects.size(item) <= _LARGEST else b""
    head = content[:1000]
    return b"" if b"\0" in head or b"DO NOT EDIT" in head or b"@generated" in head else content


def _remarks_in(path: str, content: bytes) -> Iterator[str]:
    """The comments and attributes of a file, in any language that Pygments knows."""
    from pygments.lexers import get_lexer_for_filename
    from pygments.token import Comment, Name, is_token_subtype
    from pygments.util import ClassNotFound

    try:
        lexer = get_lexer_for_filename(path)
    except ClassNotFound:
        return
    remark = ""
    for _, kind, text in lexer.get_tokens_unprocessed(content.decode(errors="replace").replace("\r\n", "\n") + "\n"):
        if is_token_subtype(kind, Comment) or is_token_subtype(kind, Name.Decorator):
            remark += text  # some come in pieces
        elif remark:
            yield remark
            remark = ""
    yield remark


def _puts_off(line: str) -> bool:
    """Whether a comment has TODO as a word of its own. `TODO.md` is a file."""
    words = line.replace("(", " ").replace(":", " ").replace("：", " ").split()
    return any(word.strip("#/*-<!>@;[]") in _TO_DO for word in words)


def _parts_of(line: str) -> list[str]:
    """A comment without its signs. One may follow another on a line."""
    return [part.lstrip("/* \t") for part in line.split("#")]
