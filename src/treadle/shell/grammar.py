"""tree-sitter's grammar of bash, on which every other file here rests."""

import shlex
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node, Parser


def syntax_of(text: str) -> "Node | None":
    """Parse a line or a script. None if the grammar does not accept all of it."""
    root = _parser().parse(text.encode(errors="replace")).root_node
    return None if root.has_error else root


def text_of(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")


def unquoted(word: str) -> str:
    """Take the quotes off a word as it was typed. Variables are left as they are."""
    try:
        return " ".join(shlex.split(word))
    except ValueError:
        return word


@cache
def _parser() -> "Parser":
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_bash.language()))
