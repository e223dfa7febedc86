"""Examples in documentation that run as tests: adding one version's to another version of the file."""

import ast
import re
from contextlib import suppress

_PYTHON_EXAMPLE = re.compile(r"^[ \t]*>>> .*(?:\n(?![ \t]*>>> )[ \t]*\S.*)*", re.MULTILINE)
_RUST_EXAMPLE = re.compile(r"^[ \t]*//[/!] ?```.*\n(?:[ \t]*//[/!].*\n)*?[ \t]*//[/!] ?```", re.MULTILINE)
_HOLDERS = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)
SUFFIXES = (".py", ".rs", ".md", ".rst", ".txt")


def with_examples_of(path: str, donor: str, host: str) -> str:
    """`host`, and after it each example of `donor` that it lacks. What they describe need not exist in it."""
    if path.endswith(".rs"):
        present = set(_rust_examples(host))
        lacking = [example for example in _rust_examples(donor) if example not in present]
        return host + "".join(f"\n{text}\n#[cfg(doctest)]\npub struct Example{n};\n" for n, text in enumerate(lacking))
    if ">>> " not in donor:
        return host
    if not path.endswith(".py"):  # a document is one session, so its examples cannot be taken apart
        return host if _python_examples(donor) <= _python_examples(host) else donor
    present = _python_examples("\n\n".join(_docstrings(host)))
    lacking = [text for text in _docstrings(donor) if not _python_examples(text) <= present]
    if not lacking:
        return host
    examples = {f"example_{number}": text for number, text in enumerate(lacking)}
    return f"{host}\n\n__test__ = {{**globals().get('__test__', {{}}), **{examples!a}}}\n"


def _python_examples(text: str) -> set[str]:
    return {" ".join(example.split()) for example in _PYTHON_EXAMPLE.findall(text)}


def _docstrings(source: str) -> list[str]:
    with suppress(SyntaxError, ValueError, RecursionError):
        holders = (node for node in ast.walk(ast.parse(source)) if isinstance(node, _HOLDERS))
        return [text for node in holders if (text := ast.get_docstring(node))]
    return []


def _rust_examples(source: str) -> list[str]:
    return [re.sub(r"(?m)^[ \t]*//[/!]|\r", lambda m: "///" * (m[0] != "\r"), e) for e in _RUST_EXAMPLE.findall(source)]
