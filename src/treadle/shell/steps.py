"""A line as a row of simple commands, so that one can be changed and the rest left as they were typed."""

from typing import TYPE_CHECKING, NamedTuple

from treadle.shell.grammar import syntax_of, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

_ROWS = ("program", "list", "pipeline", "redirected_statement")
_COMMANDS = ("command", "declaration_command", "unset_command", "variable_assignments")
_ONE_WORD = ("variable_assignment", "test_command")
_JOINTS = ("&&", "||", ";", "|")
_NOT_PLAIN = ("command_substitution", "process_substitution", "subshell", "herestring_redirect", "array")


class ShellStep(NamedTuple):
    words: list[str]  # as typed, with their quotes
    redirects: list[str]
    joint: str = ""  # what leads to the next step


def steps_of(line: str) -> list[ShellStep]:
    """Split a line into its steps. There are none if it is more than a row of simple commands."""
    root = syntax_of(line)
    steps: list[ShellStep] = []
    waiting = [root] if root else []
    while waiting:
        node = waiting.pop()
        if node.type in _ROWS:
            waiting += reversed(node.children)
        elif node.type in _JOINTS and steps:
            steps[-1] = steps[-1]._replace(joint=node.type)
        elif not _is_plain(node):
            return []
        elif node.type == "file_redirect" and steps and not steps[-1].joint:
            steps[-1].redirects.append(text_of(node))
        elif node.type in (*_COMMANDS, *_ONE_WORD):
            if steps and not steps[-1].joint:  # a new line
                steps[-1] = steps[-1]._replace(joint=";")
            steps.append(_step(node))
        else:
            return []
    if steps:
        steps[-1] = steps[-1]._replace(joint="")
    return steps


def line_of(steps: list[ShellStep]) -> str:
    parts = [part for step in steps for part in (*step.words, *step.redirects, step.joint)][:-1]
    return "".join(part if part == ";" else f" {part}" for part in parts).strip()


def _step(command: "Node") -> ShellStep:
    step = ShellStep([], [])
    end = -1
    for node in [command] if command.type in _ONE_WORD else command.children:
        if node.type == "file_redirect":
            step.redirects.append(text_of(node))
        elif node.start_byte == end and step.words:  # the grammar cuts some words in two
            step.words[-1] += text_of(node)
        else:
            step.words.append(text_of(node))
        end = node.end_byte
    return step


def _is_plain(node: "Node") -> bool:
    """Whether its words are the ones that are typed. The grammar takes words after a redirection for part of it."""
    waiting = [node]
    while waiting:
        node = waiting.pop()
        if node.type in _NOT_PLAIN or len(node.children_by_field_name("destination")) > 1:
            return False
        if node.type != "string":
            waiting += node.children
    return True
