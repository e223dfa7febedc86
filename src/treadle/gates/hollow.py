"""Tests that may fail on the old source, and yet say nothing of what the code does."""

import posixpath
import re
from collections.abc import Collection

from treadle.gates import tests_in_file
from treadle.gates.tests_in_file import ASSIGNED, IMPORT, Test, TestFile

NO_ASSERTION = "assert nothing, or are turned off"
_NAME = r"[\w$]+(?:\.[\w$]+)*"
# That a name has gone is left out: nothing else could be said of it.
_EXISTS = re.compile(
    rf"(?<!not )(?<!False\()\b(?:callable|hasattr|(?:inspect\.)?is(?:function|class|method)|assertIsNotNone)"
    rf"\({_NAME}(?:, *['\"]\w+['\"])?\)|(?<=assert ){_NAME} is not None|(?<!not )(?<=['\"] )in dir\({_NAME}\)"
    rf"|typeof {_NAME}(?=.{{1,30}}['\"]function['\"])(?!.*\.not\.| *!)"
    rf"|expect\({_NAME}\)\.(?:toBeDefined\(\)|not\.toBeUndefined\(\)|to\.exist\b|toBeInstanceOf\(Function\)"
    rf"|(?:toBeTypeOf|to\.be\.a)\(['\"]function['\"]\)|to respond_to\(:\w+[?!]?\))"
)
_TYPE = re.compile(
    r"(?m)(?:\b(?:const|let|var)(?: mut)? |^ *+(?!const |let |var ))\w+(?P<type> *: *[^=\n;{(]+| [\w.*]+ )(?==[^=>])"
    r"|(?P<cast> (?:as|satisfies) [A-Z][\w.<>\[\]]*(?=[;),]|$))"
)
_KEY = re.compile(r"(?<=[{,])\s*(\w+):")
_KEYWORDS = re.compile(r"def|fn|func|const|let|var|mut|if|do|end|and|or|await|len|length|testing|T|Fatalf?|Errorf")
_OPENS_A_FILE = re.compile(r"\b(?:open|read_text|readFile\w*|ReadFile|read_to_string|include_str|File\.read)\b")
_DEFINED = re.compile(
    r"(?m)^(?:export |default |async |declare )*(?:def|class|function|const|let|var|type|interface|enum) +(\w+)"
    r"|^(\w+) *[:=]|exports\.(\w+)"
)


def flaw_of(file: TestFile, test: Test, sources: Collection[str]) -> str:
    """What keeps a test from proving a change to these files. It completes the sentence "these tests ..."."""
    if test.is_off or not file.asserts(test.code):
        return NO_ASSERTION
    if not _reaches_out(file, test.body):
        return "assert nothing but their own constants"
    if not _reaches_out(file, _EXISTS.sub("True", test.body)):
        return "assert nothing but that a name exists"
    if _reads_the_text(test, sources):
        return "read the source as text, and do not run it"
    return ""


def names_defined(content: bytes) -> set[str]:
    return set(map("".join, _DEFINED.findall(content.decode(errors="replace"))))


def names_used(file: TestFile) -> set[str]:
    lines = (*file.rest, *(line for test in file.tests for line in test.body.split("\n")))
    text = tests_in_file.without_imported_names("\n".join(lines))
    return set(re.findall(r"\w+", _EXISTS.sub("", text)))


def _reaches_out(file: TestFile, body: str) -> bool:
    """Whether it uses anything at run time that it has not made itself."""
    lines = (line for line in body.split("\n") if not (IMPORT.fullmatch(line) and re.search("import|require", line)))
    code = _TYPE.sub(_untyped, tests_in_file.code_of("\n".join(lines)))
    called = set(re.findall(r"(\w+)\((?!,)", code)) - {"expect", "assert"}  # its own head has lost its title
    if called & file.helpers or re.search(r"\b(?:self|this)\.(?!assert)", code):
        return True
    keys, own = set(_KEY.findall(code)), set(ASSIGNED.findall(code))
    words = re.findall(r"(\.?)((?:[^\W\d]|\$)\w*)", re.sub(r"\b\d\w*", "0", _KEY.sub("", code)))
    unknown = (word for dot, word in words if word not in (keys if dot else own))
    return any(not (_KEYWORDS.fullmatch(word) or file.is_of_the_runner(word)) for word in unknown)


def _untyped(found: re.Match[str]) -> str:
    return found[0].removesuffix(found["type"] or found["cast"])


def _reads_the_text(test: Test, sources: Collection[str]) -> bool:
    if re.search(r"\bgetsource\(", test.code):
        return True
    names = {posixpath.basename(path) for path in sources if tests_in_file.is_code(path)}
    opening = (line for line in test.body.split("\n") if _OPENS_A_FILE.search(line))
    is_read = any(posixpath.basename(text) in names for line in opening for text in tests_in_file.literals_in(line))
    return is_read and not re.search(r"\b(?:exec|eval|Function|run\w*)\(", test.code)
