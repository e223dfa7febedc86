"""What a change does to a file's functions, and which of them do nothing."""

from __future__ import annotations

from typing import TYPE_CHECKING

from treadle.test_source.definitions import Definition, definitions_in
from treadle.test_source.syntax import Source, is_code, parse

if TYPE_CHECKING:
    from tree_sitter import Node

_BLOCKS = ("block", "statement_block", "body_statement", "statement_list", "constructor_body", "function_body")
_NOTHING = {"return", "pass", "...", "None", "null", "undefined", "nil", "(", ")"}
_EMPTY_VALUES = {*_NOTHING, "[", "]", "{", "}", '""', "0", "0.0", "false", "False", "Ok"}
_RAISING = ("raise", "throw", "panic", "fail", "todo", "unimplemented")
_NOT_IMPLEMENTED = ("notimplemented", "notyetimplemented", "unimplemented", "未実装")
_ABSTRACT = {"abstractmethod", "abstractproperty", "overload", "Protocol", "ABC", "ABCMeta"}
_ABSTRACT_HOLDERS = ("trait_item", "interface_declaration", "abstract_class_declaration")


def functions_in(path: str, content: bytes) -> list[Definition]:
    """The functions and methods of a file. There are none where it has no grammar."""
    if not is_code(path):
        return []
    return [found for found in definitions_in(parse(path, content)) if found.kind == "function"]


def unfinished_functions(path: str, old: bytes, new: bytes) -> list[str]:
    """The names of the new functions that do nothing, and are not abstract."""
    known = {function.key for function in functions_in(path, old)}
    functions = functions_in(path, new)
    working = {function.name for function in functions if not does_nothing(function)}  # such as an override
    return [
        function.full_name
        for function in functions
        if function.key not in known and function.name not in working
        if not (_may_be_empty(function) or _is_an_empty_hook(path, function))
    ]


def changed_functions(path: str, old: bytes, new: bytes) -> list[tuple[Definition | None, Definition]]:
    """Each function that is new or has other code now, after its old version. Comments and types are no code."""
    known = {function.key: function for function in functions_in(path, old)}
    pairs = ((known.get(function.key), function) for function in functions_in(path, new))
    return [(was, now) for was, now in pairs if was is None or _code(was) != _code(now)]


def does_nothing(function: Definition) -> bool:
    """Whether its body is empty, returns nothing, or only says that it is not implemented."""
    statements = statements_of(function)
    tokens = function.source.tokens(statements[-1]) if statements else ()
    if len(statements) > 1:  # as in `message = "later"` before the `raise`
        return all(_only_names_a_value(function.source, node) for node in statements[:-1]) and _says_not_implemented(
            tokens
        )
    return _NOTHING.issuperset(tokens) or _says_not_implemented(tokens)


def is_blank(function: Definition) -> bool:
    """Whether it does nothing, or only returns an empty value such as `[]` or `0`."""
    statements = statements_of(function)
    is_empty_value = len(statements) == 1 and _EMPTY_VALUES.issuperset(function.source.tokens(statements[0]))
    return is_empty_value or does_nothing(function)


def statements_of(function: Definition) -> list[Node]:
    """Without comments and its docstring. A body that is one expression is one statement."""
    statements = [function.body] if function.body else []
    while len(statements) == 1 and statements[0].type in _BLOCKS:
        inner = statements[0].named_children
        statements = [node for node in inner if not function.source.is_a(node, "comment", "docstring")]
    return statements


def _only_names_a_value(source: Source, statement: Node) -> bool:
    tokens = source.tokens(statement)
    return tokens[1:2] in (("=",), (":=",)) and not source.all("call", statement)


def _says_not_implemented(tokens: tuple[str, ...]) -> bool:
    letters = "".join(filter(str.isalpha, "".join(tokens))).lower()
    says_so = any(phrase in letters for phrase in _NOT_IMPLEMENTED)
    if tokens and tokens[0] in _RAISING:
        return says_so or "todo" in (token.strip('"').lower() for token in tokens)
    # Go and Rust return their errors. Python's `return NotImplemented` is an answer.
    return says_so and not {"New", "Errorf", "Err", "Error"}.isdisjoint(tokens) and tokens[0] in ("return", "Err")


def _may_be_empty(function: Definition) -> bool:
    """Whether it is abstract, a constructor or a callback, which need not do anything."""
    source, holder = function.source, function.parent
    if function.name == "constructor" or "constructor" in function.node.type:
        return True
    if function.body is None and source.language != "ruby":
        return True
    words = {token for mark in function.marks for token in source.tokens(mark)}
    if holder and "bases" in holder.parts:
        words.update(source.tokens(holder.parts["bases"]))
    if holder and (holder.kind == "scope" or holder.node.type in _ABSTRACT_HOLDERS):
        return True
    return not words.isdisjoint(_ABSTRACT)


def _is_an_empty_hook(path: str, function: Definition) -> bool:
    """Whether something else asks for it to exist, so that doing nothing may be its job."""
    statements, holder = statements_of(function), function.parent
    if statements and _says_not_implemented(function.source.tokens(statements[-1])):
        return False
    may_override = function.name.startswith("__") or bool(holder and "bases" in holder.parts)
    is_marker = function.source.language == "go" and "receiver" in function.parts and function.name[0].islower()
    is_migration = not {"migrations", "migrate", "alembic"}.isdisjoint(path.split("/"))
    return bool(function.marks) or may_override or is_marker or is_migration or function.name.lower() == "noop"


def _code(function: Definition) -> tuple[str, ...]:
    source, span = function.source, function.span
    idle = [*source.all("annotation", span), *source.all("docstring", span)]
    return tuple(token for token in source.tokens(span, idle) if token not in (":", "->"))
