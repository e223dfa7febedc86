"""A check as a small tree. Whatever is not understood is `Unknown`, and no conclusion rests on it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from treadle.shell.grammar import syntax_of, text_of, unquoted

if TYPE_CHECKING:
    from tree_sitter import Node

LONGEST_CHECK = 20_000  # characters. A longer one is not analysed, which bounds the time that any rule takes
_EXPRESSIONS = ("unary_expression", "binary_expression", "parenthesized_expression")


@dataclass(frozen=True)
class Word:
    text: str | None = None  # None where the shell would expand it
    glob: bool = False
    variable: str = ""  # the whole word is this variable
    inner: "Shell | None" = None  # the whole word is this command's output
    end: int = 0  # in the check's bytes


@dataclass(frozen=True)
class Simple:
    words: tuple[Word, ...]
    own_variables: bool = False  # as in `PATH=bin tool`
    silenced: bool = False  # its output goes elsewhere
    writes: bool = False  # to a file


@dataclass(frozen=True)
class Assign:
    name: str
    value: Word


@dataclass(frozen=True)
class Pipe:
    stages: tuple["Shell", ...]


@dataclass(frozen=True)
class Not:
    body: "Shell"


@dataclass(frozen=True)
class Chain:
    left: "Shell"
    goes_on: bool  # the status of the left at which the right runs: True for &&
    right: "Shell"


@dataclass(frozen=True)
class Block:
    items: tuple["Shell", ...]
    subshell: bool = False


@dataclass(frozen=True)
class If:
    condition: "Shell"
    then: "Shell"
    otherwise: "Shell"


@dataclass(frozen=True)
class Unknown:
    pass


Shell = Simple | Assign | Pipe | Not | Chain | Block | If | Unknown


def parse(check: str) -> Shell:
    if len(check) > LONGEST_CHECK:
        return Unknown()
    root = syntax_of(check)
    return _block(root.children) if root else Unknown()


def _block(nodes: Sequence["Node"], *, subshell: bool = False) -> Shell:
    if any(node.type == "&" for node in nodes):
        return Unknown()
    return Block(tuple(_statement(node) for node in nodes if node.is_named and node.type != "comment"), subshell)


def _statement(node: "Node") -> Shell:
    """Read one statement.

    The grammar binds `!` and redirections otherwise than the shell does, so the operators are grouped here.
    """
    result: Shell | None = None
    stages: list[Shell] = []
    negated, goes_on = False, True
    for token in [*_tokens(node), "&&"]:
        if not isinstance(token, str):
            stages.append(token)
        elif token == "!" and not stages:
            negated = not negated
        elif token in ("&&", "||") and stages:
            pipeline = stages[0] if len(stages) == 1 else Pipe(tuple(stages))
            pipeline = Not(pipeline) if negated else pipeline
            result = Chain(result, goes_on, pipeline) if result else pipeline
            stages, negated, goes_on = [], False, token == "&&"
        elif token != "|":
            return Unknown()
    return result or Unknown()


def _tokens(node: "Node") -> Iterator[Shell | str]:
    if node.type in ("list", "pipeline", "negated_command"):
        for child in node.children:
            if child.type != "comment":
                yield from _tokens(child) if child.is_named else [child.type]
    elif node.type == "redirected_statement" and (body := node.child_by_field_name("body")):
        *before, last = _tokens(body)
        redirects = [child for child in node.named_children if child != body]
        if any(child.type != "file_redirect" for child in redirects):
            yield Unknown()  # a here-document holds the rest of its line
        else:
            yield from (*before, _redirected(last, redirects))
    else:
        yield _command(node)


def _redirected(command: Shell | str, redirects: Sequence["Node"]) -> Shell:
    for redirect in redirects:
        output = _output_of(redirect)
        if not output or isinstance(command, str):
            return Unknown()
        stream, target = output
        writes = not target.startswith(("&", "/dev/"))
        if isinstance(command, Simple):
            command = replace(command, silenced=command.silenced or stream != "2", writes=command.writes or writes)
        elif writes:
            return Unknown()
        else:
            command = Block((Block(()), command))  # no longer a lone search, whose output is known
    return Unknown() if isinstance(command, str) else command


def _output_of(redirect: "Node") -> tuple[str, str] | None:
    """The stream and the target of a plain `>` or `>>`, as in `2>&1`. None for any other redirection."""
    stream, arrow, target = text_of(redirect).partition(">")
    target = target.removeprefix(">").strip()
    is_plain = target in ("&1", "&2") or ("&" not in target and len(target.split()) == 1)
    return (stream, target) if arrow and stream in ("", "1", "2") and is_plain else None


def _command(node: "Node") -> Shell:
    match node.type:
        case "command" if (name := node.child_by_field_name("name")) and not node.child_by_field_name("redirect"):
            words = (name.children[0], *node.children_by_field_name("argument"))
            return Simple(tuple(map(_word, words)), node.children[0].type == "variable_assignment")
        case "test_command":
            return Simple(tuple(_test_words(node)))
        case "variable_assignment":
            value = node.child_by_field_name("value")
            return Assign(text_of(node.children[0]), _word(value) if value else Word(""))
        case "subshell" | "compound_statement" if node.children[0].type in ("(", "{"):
            return _block(node.children, subshell=node.type == "subshell")
        case "if_statement":
            return _if(node.children)
    return Unknown()


def _if(nodes: Sequence["Node"]) -> Shell:
    kinds = [node.type for node in nodes]
    then = kinds.index("then")
    end = next((n for n, kind in enumerate(kinds) if kind in ("elif_clause", "else_clause")), len(nodes))
    otherwise: Shell = Block(())
    if end < len(nodes):
        clause = nodes[end].children
        otherwise = _if([*clause, *nodes[end + 1 :]]) if kinds[end] == "elif_clause" else _block(clause)
    return If(_block(nodes[:then]), _block(nodes[then:end]), otherwise)


def _test_words(node: "Node") -> Iterator[Word]:
    for child in node.children:
        if child.type in _EXPRESSIONS:
            yield from _test_words(child)
        else:
            yield _word(child) if child.is_named and child.type != "test_operator" else Word(text_of(child))


def _word(node: "Node") -> Word:
    text, parts = text_of(node), node.named_children
    match node.type:
        case "word" | "number" if not (text.startswith("~") or "{" in text or "}" in text):
            glob = any(text.count(sign) > text.count(f"\\{sign}") for sign in "*?[")
            return Word(unquoted(text), glob, end=node.end_byte)
        case "raw_string":
            return Word(text[1:-1], end=node.end_byte)
        case "string" if all(part.type == "string_content" for part in parts):
            return Word(re.sub(r'\\([$`"\\])', r"\1", text[1:-1].replace("\\\n", "")), end=node.end_byte)
        case "string" if len(parts) == 1 and text[1:-1] == text_of(parts[0]).strip():
            return _word(parts[0])
        case "concatenation":
            words = [_word(child) for child in node.children]
            if all(word.text is not None for word in words):
                return Word("".join(w.text or "" for w in words), any(w.glob for w in words), end=node.end_byte)
        case "command_substitution":
            return Word(inner=_block(node.children, subshell=True))
        case "simple_expansion" | "expansion" if len(parts) == 1:
            name = text_of(parts[0])
            if text in (f"${name}", f"${{{name}}}") and (parts[0].type == "variable_name" or name == "?"):
                return Word(variable=name)
    return Word()
