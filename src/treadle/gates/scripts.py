"""Which programs and scripts a check runs."""

import posixpath
import re
from collections.abc import Iterable

from treadle.git.objects import Objects
from treadle.suites.calls import scripts_in
from treadle.text import words_of

_INTERPRETER = re.compile(r"(ba|z|da)?sh|python[\d.]*|node|ruby|perl|php|tsx|ts-node|deno|bun|source|\.")
_LAUNCHERS = {"exec", "env", "time", "command", "!", "uv", "poetry", "pdm", "pipenv", "run", "npx", "bundle", "timeout"}
_LAUNCHERS |= {"if", "then", "else", "do", "{"}
_SYNTAX_ONLY = {("sh", "-n"), ("bash", "-n"), ("node", "--check"), ("node", "-c"), ("ruby", "-c"), ("php", "-l")}
_SCRIPT_DEPTH = 3
_STAGED = re.compile(r"--(cached|staged)\b|pre-?commit|(lint|nano)-staged|lefthook|overcommit|\bprek\b")


def scripts_run_by(objects: Objects, base: str, commands: Iterable[str], depth: int = _SCRIPT_DEPTH) -> set[str]:
    """The files that these commands run as programs, also by way of make, npm or another script."""
    scripts: set[str] = set()
    further: list[str] = []
    for command in commands:
        for program in _programs(command):
            if program == "make":
                further += re.findall(r"^\t[@-]*(.*)", _text(objects, base, "Makefile"), re.MULTILINE)
            elif program in ("npm", "pnpm", "yarn"):
                further += _steps_named_by(objects, base, command)
            elif re.search(r"[./]", program) and not (path := posixpath.normpath(program)).startswith(("/", "..")):
                scripts.add(path)
                if depth and not re.search(r"\.(py|[cm]?[jt]s|rb)$", path):
                    further += _text(objects, base, path).split("\n")[:500]
    return scripts | scripts_run_by(objects, base, dict.fromkeys(further), depth - 1) if depth and further else scripts


def reads_staged_changes(objects: Objects, base: str, command: str) -> bool:
    """Whether a check is a commit hook, or looks at what is staged as one does."""
    texts = (_text(objects, base, program) for program in map(posixpath.normpath, _programs(command)))
    return any(map(_STAGED.search, (command, *_steps_named_by(objects, base, command), *texts)))


def _steps_named_by(objects: Objects, base: str, command: str) -> list[str]:
    """The scripts of package.json and the recipes of the Makefile that a command names."""
    words = set(words_of(command))
    steps = []
    if words & {"npm", "pnpm", "yarn"}:
        named = scripts_in(objects.read(objects.item(base, "package.json")))
        steps += [script for name, script in named.items() if name in words]
    if "make" in words:
        rules = re.findall(r"(?m)^([\w-]+):.*((?:\n\t.*)*)", _text(objects, base, "Makefile"))
        steps += [recipe for target, recipe in rules if target in words]
    return steps


def _text(objects: Objects, base: str, path: str) -> str:
    item = objects.item(base, path)
    return objects.read(item).decode(errors="replace") if item and item.is_file else ""


def _programs(command: str) -> Iterable[str]:
    expecting, folder, name = True, "", ""
    words = iter(words_of(command))
    for word in words:
        name, was = posixpath.basename(word), name
        if word in (";", "&&", "||", "|", "(", "&"):
            expecting = True
        elif not expecting or name in _LAUNCHERS or _INTERPRETER.fullmatch(name) or re.match(r"\w+=|\d+\w?$", word):
            continue
        elif (was, word) in _SYNTAX_ONLY:
            expecting = False
        elif word == "cd":
            folder = posixpath.join(folder, next(words, ""))
        elif word == "-m":
            expecting = False
            module = next(words, "").replace(".", "/")
            yield from (posixpath.join(folder, f"{module}{ending}") for ending in (".py", "/__main__.py"))
        elif word == "-c":
            expecting = False
            yield from _programs(next(words, ""))
        elif not word.startswith("-"):
            expecting = False
            yield word if word in ("make", "npm", "pnpm", "yarn") else posixpath.join(folder, word)


def only_searches(command: str) -> bool:
    """Whether a check only looks for words in files. It asks for an edit to them, and runs no test."""
    plain = not re.search(r"\$\(|`|<| -\w*f|--file", command)
    return plain and set(_programs(command.replace("git grep", "grep"))) in ({"grep"}, {"rg"})
