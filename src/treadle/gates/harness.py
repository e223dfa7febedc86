"""Which parts of a change bear on its own judging, and the base's version of each."""

import json
import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from treadle import patterns
from treadle.gates import layouts
from treadle.gates.sections import has_sections, with_old_sections
from treadle.git.objects import Change, Item, Objects
from treadle.model.attempt import CheckRun, Order
from treadle.model.loop import Loop
from treadle.text import words_of

_INTERPRETER = re.compile(r"(ba|z|da)?sh|python[\d.]*|node|ruby|perl|php|tsx|ts-node|deno|bun|source|\.")
_LAUNCHERS = {"exec", "env", "time", "command", "!", "uv", "poetry", "pdm", "pipenv", "run", "npx", "bundle", "timeout"}
_LAUNCHERS |= {"if", "then", "else", "do", "{"}
_SYNTAX_ONLY = {("sh", "-n"), ("bash", "-n"), ("node", "--check"), ("node", "-c"), ("ruby", "-c"), ("php", "-l")}
_SCRIPT_DEPTH = 3
_MARKS = (layouts.DECLARED, layouts.TURNED_OFF, layouts.ALONE)
_JUDGE = re.compile(r"(?<!la)(?<!con)(?<!at)test|check(?!out|point|sum|list|box)|verif|\bci\b", re.IGNORECASE)


class Touched(NamedTuple):
    restored: dict[str, Item | None]  # the base's version of each test and harness file that changed
    new_tests: list[str]
    any_exempt: bool


def exemption(order: Order) -> Callable[[str], bool]:
    """Paths that a person has given over to this task."""
    allowed = patterns.matcher((*order.loop.allow, *order.task.allow))
    return lambda path: allowed(path) or patterns.names(order.task.scope, path)


def touched(objects: Objects, order: Order, changes: Sequence[Change]) -> Touched:
    is_test, is_harness = patterns.matcher(layouts.TESTS), patterns.matcher(layouts.HARNESS)
    exempt, scripts = exemption(order), _scripts(objects, order.base, _commands_of(order.loop))
    judges = {path for path in scripts if _JUDGE.search(path)}  # these count even where the base lacks them
    # A task's own check may run the very program that it asks for, so only scripts that say what they are count.
    scripts |= {path for path in _scripts(objects, order.base, order.task.check) if _JUDGE.search(path)}
    restored: dict[str, Item | None] = {}
    new_tests = []
    for path, old, new in changes:
        runs_tests = is_harness(path) or path in judges or _takes_over(objects, path, new)
        if runs_tests or (old and (is_test(path) or path in scripts)):
            restored[path] = old
        elif is_test(path):
            new_tests.append(path)
        elif new and new.is_file and has_sections(path) and (old or not path.endswith(".rs")):
            content = objects.read(new)
            spliced = with_old_sections(path, objects.read(old), content)
            if spliced != content:
                restored[path] = objects.write(spliced, new.mode)
        elif old and not new and has_sections(path) and not path.endswith(".rs"):
            restored[path] = old
    guarded = {path: item for path, item in restored.items() if not exempt(path)}
    return Touched(guarded, new_tests, len(guarded) < len(restored))


def only_searches(command: str) -> bool:
    """Whether a check only looks for words in files. It asks for an edit to them, and runs no test."""
    plain = not re.search(r"\$\(|`|<| -\w*f|--file", command)
    return plain and set(_programs(command.replace("git grep", "grep"))) in ({"grep"}, {"rg"})


def names_no_test(run: CheckRun) -> bool:
    """Whether a check failed only because the test that it names has not been written."""
    missing = re.search(layouts.NO_SUCH_TEST, run.output)
    return not run.passed and bool(missing) and not re.search(layouts.NOT_LOADED, run.output, re.MULTILINE)


def _commands_of(loop: Loop) -> list[str]:
    """The loop's checks, and the command whose failures are its tasks."""
    failures = loop.tasks.get("failures") if isinstance(loop.tasks, dict) else None
    return [*loop.check, *([failures] if isinstance(failures, str) else [])]


def silenced(objects: Objects, changes: Sequence[Change], guarded: Collection[str]) -> list[str]:
    """Going by their text alone: the `guarded` test files that were emptied or turned off, leaving fewer tests."""
    is_test = patterns.matcher(layouts.TESTS)
    suspects, alone, gained = [], [], 0
    for path, old, new in changes if guarded else ():
        if not is_test(path) or not all(item.is_file for item in (old, new) if item) or (old and path not in guarded):
            continue
        was, now = (re.sub(layouts.COMMENTED_OUT, b"", objects.read(item)) for item in (old, new))
        more = {kind: len(re.findall(kind, now)) - len(re.findall(kind, was)) for kind in _MARKS}
        gained += more[layouts.DECLARED] - more[layouts.TURNED_OFF]
        emptied = more[layouts.DECLARED] < 0 and not re.search(layouts.DECLARED, now)
        if old and (more[layouts.TURNED_OFF] > 0 or emptied):
            suspects.append(path)
        if old and more[layouts.ALONE] > 0:
            alone.append(path)
    return alone or (suspects if gained < 0 else [])


def _takes_over(objects: Objects, path: str, new: Item | None) -> bool:
    signs = [sign for glob, sign in layouts.TAKEOVERS.items() if patterns.matcher((glob,))(path)]
    return any(re.search(sign, objects.read(new)) for sign in signs)


def _scripts(objects: Objects, base: str, commands: Iterable[str], depth: int = _SCRIPT_DEPTH) -> set[str]:
    """The files that these commands run as programs, also by way of make, npm or another script."""
    scripts: set[str] = set()
    further: list[str] = []
    for command in commands:
        for program in _programs(command):
            if program == "make":
                recipes = objects.read(objects.item(base, "Makefile")).decode(errors="replace")
                further += re.findall(r"^\t[@-]*(.*)", recipes, re.MULTILINE)
            elif program in ("npm", "pnpm", "yarn"):
                with suppress(ValueError, LookupError, TypeError, AttributeError):
                    named = json.loads(objects.read(objects.item(base, "package.json")))["scripts"]
                    further += (str(script) for name, script in named.items() if name in words_of(command))
            elif re.search(r"[./]", program) and not (path := posixpath.normpath(program)).startswith(("/", "..")):
                scripts.add(path)
                if depth and not re.search(r"\.(py|[cm]?[jt]s|rb)$", path) and (item := objects.item(base, path)):
                    further += objects.read(item).decode(errors="replace").split("\n")[:500] if item.is_file else []
    return scripts | _scripts(objects, base, dict.fromkeys(further), depth - 1) if depth and further else scripts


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
