"""Every command that a line or a script holds, however deep in loops, conditions and substitutions."""

from typing import TYPE_CHECKING, NamedTuple

from treadle.shell.grammar import syntax_of, text_of, unquoted

if TYPE_CHECKING:
    from tree_sitter import Node


class Command(NamedTuple):
    words: list[str]  # without their quotes, and without the variables that are set before them
    inputs: list[str]  # the files after `<`


def commands_in(text: str) -> list[Command] | None:
    """List the commands in the order in which they are written. None if the text cannot be parsed."""
    root = syntax_of(text)
    if not root:
        return None
    commands, waiting = [], [root]
    while waiting:
        node = waiting.pop()
        waiting += reversed(node.children)
        if node.type == "command" and (name := node.child_by_field_name("name")):
            commands.append(_command(node, name))
    return commands


def _command(node: "Node", name: "Node") -> Command:
    words, inputs = [name, *node.children_by_field_name("argument")], []
    for redirect in _redirects_of(node):
        # The grammar takes the words that follow a redirection for part of it.
        target, *rest = redirect.children_by_field_name("destination") or [redirect]
        words += rest
        if any(child.type == "<" for child in redirect.children):
            inputs.append(target)
    return Command([unquoted(text_of(word)) for word in words], [unquoted(text_of(word)) for word in inputs])


def _redirects_of(command: "Node") -> list["Node"]:
    """Find a command's redirections. The grammar gives a last command's redirections to the whole list or pipeline."""
    redirects, node = command.children_by_field_name("redirect"), command
    while node.parent and node.parent.type in ("list", "pipeline", "negated_command") and not node.next_sibling:
        node = node.parent
    if node.parent and node.parent.type == "redirected_statement":
        redirects += node.parent.children_by_field_name("redirect")
    return [redirect for redirect in redirects if redirect.type == "file_redirect"]
