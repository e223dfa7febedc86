"""Tests as they stand in a file, going by indentation and the words that the common runners share."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

_CODE = re.compile(r"\.(py|[cm]?[jt]sx?|go|rs|rb|java|kt|bats)$")
_IN_ONE_LINE = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
_TRIPLE = "|".join(rf"{mark}(?s:\\.|[^\\])*?{mark}" for mark in ('"' * 3, "'" * 3))
_STRING = rf"{_TRIPLE}|{_IN_ONE_LINE}|`[^`]*`"
_SLASHES = r"(?<![\\:])//(?! (?:Unordered o|O)utput:).*|(?<![\w\\])/\*(?s:.*?)(?:\*/|\Z)"
# By a file's ending: its comments, and its strings that may run over several lines.
_SYNTAX = {
    "py": (r"#.*", _TRIPLE),
    "rb": (r"#(?!\{).*", r"<<[~-]?['\"]?(?P<end>[A-Z_]+)\b(?s:.*?)\n[ \t]*(?P=end)$"),
    "bats": (r"(?<!\S)#.*", _IN_ONE_LINE),
    "rs": (_SLASHES, r"""r#+"(?s:.*?)"#+|'\\?"'|"(?s:\\.|[^"\\])*\""""),
    "go": (rf"{_SLASHES}|^\w+:$", "`[^`]*`"),  # a label stands in the margin, and says as little of nesting
    "java": (_SLASHES, _TRIPLE),
    "kt": (_SLASHES, _TRIPLE),
}
_ELSEWHERE = (_SLASHES, r"(?<![/\\])`(?s:\\.|[^`\\])*`")
_NAMED = re.compile(r"(?:async )?def (test\w*)|func (?:\(.*?\) )?((?:Test|Example|Fuzz)\w*)\(")
_TITLED = re.compile(
    r"(?:await )?(?:t\.|Deno\.|@)?[xf]?(?:it|test|specify|scenario)"
    r"(?:\.(?!run|before|after|describe|use|extend|set|plan)\w+)*(?:\(| ?['\"`]| do$)"
)
_MARKED = re.compile(r"#\[(?:\w+::)?(?:rs)?test\b|@(?:Parameterized|Repeated)?Test\b")
_ANNOTATION = re.compile(r"@[\w.]+(?:\(.*)?(?<!\) \{)|#\[.*(?<![{}])")
_CLOSER = re.compile(r"[)}\]`{]|end\b")
_TURNED_OFF = re.compile(
    r"\b(?:it|test|describe|suite)(?:\.\w+)*\.(?:skip|todo|failing|fails)\b|\bx(?:it|test|describe)\b"
    r"|\b(?:skip|todo): true"
    r"|(?:^ {0,2}|T\) \{ )t\.Skip\w*\(|@(?:pytest\.mark|unittest)\.(?:skip|xfail|expectedFailure)\b|#\[ignore\b"
    r"|@(?:Disabled|Ignore)\b",
    re.MULTILINE,
)
_ALONE = re.compile(r"\b(?:it|test|describe|suite)\.only\(|\bf(?:it|describe)\s*\(?\s*['\"`]")
_ASSERTION = re.compile(
    r"(?i:assert|expect|snapshot|refute)\w*|\b(?:should|must|wont|raises?|warns|throws?|rejects|fail|panic|unwrap)(?:\b|_)"
    r"|\.(?:Error|Fatal|Fail)\w*\(|\b(?:require|cy|t)\.(?!Parallel|Helper|Log)\w+\(|\(t[,)]|// \w* ?[Oo]utput:"
    r"|\b(?:ok|is|eq|same|match|\w*[eE]qual|deprecated_call|doesNotThrow)\(|\b(?:self|this)\.(?:\w+\(|check)"
)
# A line of nothing but these words and constants is true whatever the source does.
_EMPTY_WORDS = re.compile(
    r"\b(?:to(?:Be|Equal|Strict|Match|Contain|Have)\w*|be_\w+|(?i:self|t|it|test|async|function|expect|to|be"
    r"|(?:(?:assert|not|is|in|ok|that|deep|strict|same|equals?|eq|ne|true|false|none|null|nil)_?)+))\b"
)
_HELPER = re.compile(r"\b(?:def|function|func|fn|fun|const|let|var|void|macro_rules!) (\w+)")
_BORROWED = re.compile(
    r"from \S*(?:test|helper|util|common|support)\S* import (\([^)]*\)|.*)|from \. import (.*)"
    r"|(?:import|const) (\{[^}]*\}|\w+) (?:from |= require\()"
    r"['\"]\S*(?:helper|util|common|support|setup|/\S*[tT]est)"
)
IMPORT = re.compile(
    r"\s*(?:(?:import|from|use)\b[^(]*\(?|(?:(?:const|let|var) [^=]*= )?require\w*\W+[^()]*\)?[.\w]*;?"
    r"|[^\W\d]\w*(?: as \w+)?,|\} from .*)"
)
_IMPORTED = re.compile(
    r"(?m)^ *(?:from (?P<python>\S+) import (?:\([^)]*\)|.*)|import [\w.]+$"
    r"|(?:import [^;'\"]*? from |(?:const|let|var) (?:\{[^}]*\}|\w+) = require\()['\"](?P<script>[^'\"\n]*))"
)
_RUNNER = re.compile(r"(?i)(?!\.).*(?:assert|expect|test|jest|chai|should|mocha)|(?:ava|tape?|uvu)$")
ASSIGNED = re.compile(r"(?<![\w.])(\w+) *:?=(?![=>])")
_TABLE = re.compile(r" *(?:(?:const|let|var) )?(\w+)(?:: [^=]+)? :?= *[\[({]")
_INSERTED = re.compile(r"[$#]?\{([^{}]+)\}")
_LITERAL = re.compile(rf"{_STRING}|-?\b\d[\w.]*|\b(?i:true|false|none|null|nil)\b")


@dataclass(frozen=True)
class Test:
    name: str
    body: str  # with its annotations, and without its name

    @cached_property
    def code(self) -> str:
        return code_of(self.body)

    @cached_property
    def shape(self) -> str:
        return shape_of(self.body)

    @property
    def is_off(self) -> bool:
        return bool(_TURNED_OFF.search(self.code))


class TestFile(NamedTuple):
    tests: list[Test]
    rest: list[str]  # the lines outside them
    helpers: frozenset[str]  # the names that may assert on a test's behalf
    turned_off: int  # marks outside its tests, such as on a class
    alone: int  # marks that make one test the only one to run
    imported: frozenset[str]  # the names that it takes from elsewhere than a runner

    def is_of_the_runner(self, word: str) -> bool:
        """A project may have an `isEqual` of its own."""
        return bool(_EMPTY_WORDS.fullmatch(word)) and word not in self.imported

    def asserts(self, code: str) -> bool:
        """Whether code that has lost its strings could object to anything."""
        own = set(ASSIGNED.findall(code))  # `t` may be the runner's, or a result
        telling = "\n".join(line for line in code.split("\n") if not self._is_constant(line, own))
        fixtures = re.search(r"def \((.*?)\):", telling, re.DOTALL)
        helpers = self.helpers | set(re.findall(r"\w+", fixtures[1] if fixtures else "")) - {"self"}
        return bool(_ASSERTION.search(telling)) or not helpers.isdisjoint(
            re.findall(r"(\w+)(?:\.\w+|!)?\((?!,)", telling)
        )

    def calls_for(self, test: Test) -> set[str]:
        """The calls in the tables that stand outside a test, and that it names."""
        words = set(re.findall(r"\w+", test.code))
        starts = (at for at, line in enumerate(self.rest) if (found := _TABLE.match(line)) and found[1] in words)
        return calls_in(code_of("\n".join(line for at in starts for line in self.rest[at : _end_of(self.rest, at)])))

    def _is_constant(self, line: str, own: set[str]) -> bool:
        whole = line.count("(") == line.count(")") and line.count("[") == line.count("]")
        words = re.findall(r"\b[^\W\d]\w*", line)
        is_empty = own.isdisjoint(words) and all(map(self.is_of_the_runner, words))
        return whole and (is_empty or line.endswith(" or True"))


def is_code(path: str) -> bool:
    return bool(_CODE.search(path))


def read(path: str, content: bytes) -> TestFile:
    text = _plain(path, content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")) if is_code(path) else ""
    lines = [line.rstrip().expandtabs(2) for line in text.split("\n") if line.strip()]
    tests, rest, start = [], [], 0
    while start < len(lines):
        head = start
        while _ANNOTATION.fullmatch(lines[head].lstrip()) and _end_of(lines, head) < len(lines):
            head = _end_of(lines, head)
        if test := _test_at(lines, start, head, titles=not path.endswith((".go", ".py", ".rs"))):
            tests.append(test)
            start = _end_of(lines, head)
        else:
            rest += lines[start : head + 1]
            start = head + 1
    outside = "\n".join(rest)
    borrowed = re.findall(r"\w+", " ".join(map("".join, _BORROWED.findall(outside))))
    beside = outside.partition("#[cfg(test)]")[2] or outside  # what comes before that is Rust's source
    own = _HELPER.findall(beside) if _ASSERTION.search(_without_imports(without_strings(beside))) else []
    off, alone = len(_TURNED_OFF.findall(outside)), len(_ALONE.findall(text))
    return TestFile(tests, rest, frozenset((*own, *borrowed)), off, alone, _imported_in(outside))


def without_strings(text: str) -> str:
    return re.sub(_STRING, '""', text)


def code_of(text: str) -> str:
    """Without its strings, but with the expressions that are put into them."""

    def emptied(found: re.Match[str]) -> str:
        is_template = found["f"] or found[0][0] == "`" or "#{" in found[0]
        return " ".join(['""', *map(without_strings, _INSERTED.findall(found[0]) if is_template else ())])

    return re.sub(rf"(?P<f>\b(?:r?f|fr))?(?:{_STRING})", emptied, text)


def without_imported_names(text: str) -> str:
    """One that is given another name stays, since its uses cannot be told by its own."""
    return _IMPORTED.sub(lambda found: " ".join(re.findall(r"(\w+) as ", found[0])), text)


def shape_of(text: str) -> str:
    """What a formatter leaves alone."""
    return re.sub(r"[\s;]|,(?=\s*[)}\]])", "", text).replace("'", '"')


def literals_in(text: str) -> list[str]:
    return [literal.strip("\"'`") for literal in _LITERAL.findall(text)]


def calls_in(code: str) -> set[str]:
    """The names that it calls, but for those of the runner."""
    names = re.findall(r"(\w+)!?\(", code)
    return {name for name in names if not (_EMPTY_WORDS.fullmatch(name) or _ASSERTION.match(f"{name}("))}


def _plain(path: str, text: str) -> str:
    """Without comments, and with each string on one line, since what is in those says nothing of nesting."""
    comment, long_string = _SYNTAX.get(path.rpartition(".")[2], _ELSEWHERE)
    token = re.compile(rf"(?P<comment>{comment})|{long_string}|{_IN_ONE_LINE}", re.MULTILINE)
    return token.sub(lambda found: "" if found["comment"] else found[0].replace("\n", " "), text)


def _test_at(lines: list[str], start: int, head: int, titles: bool) -> Test | None:
    first, annotations = lines[head].lstrip(), "\n".join(lines[start:head])
    named, titled = _NAMED.match(first), _TITLED.match(first) if titles else None
    marked = re.search(r"(?<= )(\w+|`.*`)(?:<.*>)?\(", first) if _MARKED.search(f"{annotations} {first}") else None
    if not (named or titled or marked):
        return None
    text = "\n".join(lines[head : _end_of(lines, head)])
    if titled:
        table = re.search(r"[)`]\(\s*(?=['\"`])", text) if re.search(r"\.(each|for)\b", titled[0]) else None
        title = re.compile(_STRING).search(text, table.end() if table else 0)
        name, written = (title[0][1:-1], title[0]) if title else ("", "")
    else:
        name = written = "".join(filter(None, (named or marked).groups()))  # type: ignore[union-attr]
    return Test(name.strip("`"), f"{annotations}\n{text.replace(written, '', 1)}")


def _end_of(lines: list[str], start: int) -> int:
    """The line after a statement and all that is nested in it."""
    margin = _indent(lines[start])
    for number in range(start + 1, len(lines)):
        indent = _indent(lines[number])
        if indent < margin or (indent == margin and not _CLOSER.match(lines[number], indent)):
            return number
    return len(lines)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _without_imports(code: str) -> str:
    return re.sub(r"(?m)^\s*(?:import|from|use)\b.*|.*\brequire\(.*", "", code)


def _imported_in(text: str) -> frozenset[str]:
    names: set[str] = set()
    for found in _IMPORTED.finditer(text):
        if not _RUNNER.match(found["python"] or found["script"] or found[0]):
            clause = re.sub(r" as |from \S+ import|['\"].*", " ", found[0])
            names |= set(re.findall(r"\w+", clause))
    return frozenset(names - {"import", "from", "type", "const", "let", "var", "require", "expect", "assert", "it"})
