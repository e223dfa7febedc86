"""YAML front matter with line numbers. Scalars stay text, so `no` is not false and `12:30` is not 750."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from treadle.errors import TreadleError
from treadle.text import MAX_NESTING

FRONT = re.compile(r"\A\s*---[ \t]*(?:\r\n|\r|\n)(.*?)(?<=[\r\n])---[ \t]*(?:\r\n|\r|\n|\Z)", re.DOTALL)
_PAIR = re.compile(r" *(\w+:|-) +([^\s'\"\[{].{0,200}?) *")
_QUOTE = "put the value in single quotes, as in `check: '! grep -q \"a: b\" x'`, and indent with spaces"


class Node(NamedTuple):
    value: "str | list[Node] | dict[str, Node]"
    line: int

    def plain(self) -> Any:
        if isinstance(self.value, list):
            return [item.plain() for item in self.value]
        if isinstance(self.value, dict):
            return {key: item.plain() for key, item in self.value.items()}
        return self.value


class Document(NamedTuple):
    keys: dict[str, Node]
    body: str
    body_line: int


def split(text: str, file: str) -> Document | None:
    """Split a text into its front matter and its body, if it has front matter."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    found = FRONT.match(text)
    if not found:
        return None
    root = read_yaml(found[1], file, text.count("\n", 0, found.start(1)) + 1)
    if not isinstance(root.value, dict):
        raise TreadleError(
            "the front matter is not a set of keys",
            "write one `key: value` a line, with an ASCII colon and a space after it",
            file=file,
            line=root.line,
        )
    return Document(root.value, text[found.end() :], text.count("\n", 0, found.end()) + 1)


def read_yaml(text: str, file: str, first_line: int = 1) -> Node:
    """Read YAML, with every scalar left as text. A no-break space, as pasting brings it, counts as a space."""
    return _Reader(text.replace("\u00a0", " "), file, first_line).read()


class _Reader:
    def __init__(self, text: str, file: str, first_line: int) -> None:
        self._text = text
        self._file = file
        self._first_line = first_line
        self._events: Iterator[Any] = yaml.parse(text, yaml.BaseLoader)

    def read(self) -> Node:
        root = Node({}, self._first_line)
        try:
            for event in self._events:
                if isinstance(event, yaml.NodeEvent):
                    root = self._node(event, 1)
        except yaml.MarkedYAMLError as error:
            self._refuse_a_line_with_no_key(error.problem_mark.line if error.problem_mark else 0)
            # A key with no colon is only noticed on the next line.
            mark = error.context_mark if "simple key" in (error.context or "") else error.problem_mark
            raise self._error(f"this is not valid YAML: {error.problem}", _QUOTE, mark) from None
        except yaml.reader.ReaderError as error:
            line = self._first_line + self._text.count("\n", 0, error.position)
            raise TreadleError("there is a control character here", "remove it", file=self._file, line=line) from None
        return root

    def _refuse_a_line_with_no_key(self, noticed_at: int) -> None:
        """Name a line such as `tasks:TODO.md`. YAML takes it for text that runs on, and blames the next."""
        for number, line in enumerate(self._text.split("\n")[: noticed_at + 1]):
            key, colon, value = line.replace("：", ":").partition(":")
            if colon and key.strip("\u3000").isidentifier() and not f"{line} ".startswith(f"{key.strip()}: "):
                fix = f"write `{key.strip()}: {value.strip()[:80]}`, with an ASCII colon and ASCII spaces"
                raise TreadleError("this line is no `key: value`", fix, file=self._file, line=self._first_line + number)

    def _node(self, event: Any, depth: int) -> Node:
        mark = event.start_mark
        if depth > MAX_NESTING:
            raise self._error(f"this is nested more than {MAX_NESTING} levels deep", "flatten it", mark)
        # YAML would drop the ! of `! grep x`, and so turn a check into its opposite.
        if event.anchor or event.tag:
            raise self._error("YAML gives a leading !, * or & a meaning of its own", _QUOTE, mark)
        line = self._first_line + mark.line
        if isinstance(event, yaml.ScalarEvent):
            return Node(event.value, line)
        children = []
        while not isinstance(child := next(self._events), yaml.CollectionEndEvent):
            children.append(self._node(child, depth + 1))
        if isinstance(event, yaml.SequenceStartEvent):
            return Node(children, line)
        return Node(self._mapping(children), line)

    def _mapping(self, children: list[Node]) -> dict[str, Node]:
        mapping: dict[str, Node] = {}
        for key, value in zip(children[::2], children[1::2], strict=True):
            if not isinstance(key.value, str):
                raise TreadleError("a key must be plain text", _QUOTE, file=self._file, line=key.line)
            if key.value in mapping:
                fix = "keep one; several values go in a list under the one key"
                raise TreadleError(f"`{key.value}` is given twice", fix, file=self._file, line=key.line)
            mapping[key.value] = Node(value.value, key.line)
        return mapping

    def _error(self, message: str, fix: str, mark: Any) -> TreadleError:
        number = mark.line if mark else 0
        pair = _PAIR.fullmatch([*self._text.split("\n"), ""][number])
        if pair and fix == _QUOTE:
            fix = f"put the value in single quotes: `{pair[1]} '{pair[2].replace(chr(39), chr(39) * 2)}'`"
        return TreadleError(message, fix, file=self._file, line=self._first_line + number)
