"""Which of the repository's files a check runs, or may run."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from treadle.git.objects import Objects
from treadle.shell.commands import Command, commands_in
from treadle.shell.launchers import launch_of, name_of
from treadle.shell.makefile import Makefile
from treadle.shell.readers import READERS
from treadle.suites.calls import scripts_in
from treadle.text import words_of

_SCRIPT_DEPTH = 3
_LONGEST_SCRIPT = 100_000  # characters that are read of one
_MANAGERS = {"npm", "pnpm", "yarn"}
_NOT_SHELL = (".py", ".js", ".cjs", ".mjs", ".ts", ".cts", ".mts", ".rb", ".pl", ".php")
_SHELL = (".sh", ".bash")
_TAKE_INPUT_AS_ORDERS = ("eval", "xargs", "parallel")
_STAGED = re.compile(r"--(cached|staged)\b|pre-?commit|(lint|nano)-staged|lefthook|overcommit|\bprek\b")


class Scripts:
    """What some commands run, also by way of make, npm or another script, going by the base's files."""

    def __init__(self, objects: Objects, base: str, commands: Iterable[str], depth: int = _SCRIPT_DEPTH) -> None:
        self.run: set[str] = set()  # the files that are run as programs
        self._given: set[str] = set()  # words that are given to a program which may run them
        self._objects = objects
        self._base = base
        self._depth = depth
        self._followed: set[tuple[str, str]] = set()
        for command in commands:
            self._read(command, "", 0)

    def may_run(self, path: str) -> bool:
        """Whether the file is given to a program that is not known only to read it."""
        return any(_names(word, path) for word in self._given)

    def _read(self, text: str, folder: str, level: int) -> None:
        if level > self._depth or (text, folder) in self._followed:
            return
        self._followed.add((text, folder))
        commands = commands_in(text)
        if commands is None:
            lines = text.split("\n")
            if len(lines) == 1:
                self._give(words_of(text), level)
            for line in lines[:500] if len(lines) > 1 else ():
                self._read(line, folder, level)
            return
        for command in commands:
            if command.words[0] == "cd":
                folder = posixpath.join(folder, command.words[-1])
            else:
                self._read_command(command, text, folder, level)

    def _read_command(self, command: Command, text: str, folder: str, level: int) -> None:
        words, launch = command.words, launch_of(command.words)
        names = {name_of(words[at]) for at in launch.places}
        for step in _steps_run_by(self._objects, self._base, names, words):
            self._read(step, "", level + 1)
        if not launch.places or launch.kind == "parsed":
            return
        program = words[launch.places[-1]]
        if launch.kind == "shell_code":
            self._read(program, folder, level)
        elif launch.kind == "module":
            module = posixpath.join(folder, program.replace(".", "/"))
            self._add_script(f"{module}.py", level)
            self._add_script(f"{module}/__main__.py", level)
        elif launch.kind == "script" or (launch.kind == "program" and ("/" in program or "." in program)):
            self._add_script(posixpath.join(folder, program), level)
        if launch.kind == "nothing" or program.startswith(("$", "`")) or program in _TAKE_INPUT_AS_ORDERS:
            self._give(words_of(text), level)  # what it runs comes from elsewhere in the line
        elif launch.kind != "shell_code" and not (launch.is_certain and name_of(program) in READERS):
            self._give([*words, *command.inputs], level)

    def _add_script(self, path: str, level: int) -> None:
        path = posixpath.normpath(path)
        if path.startswith(("/", "..")):
            return
        self.run.add(path)
        if not path.endswith(_NOT_SHELL):
            self._read(_text(self._objects, self._base, path), "", level + 1)

    def _give(self, words: Iterable[str], level: int) -> None:
        """Note what an unknown program is given. Scripts and recipes name much source, so there only shell counts."""
        pieces = {piece.rpartition("=")[2] for word in words for piece in (word, *words_of(word))}
        for path in map(posixpath.normpath, pieces):
            if path not in self._given and (not level or path.endswith(_SHELL)):
                self._given.add(path)
                if path.endswith(_SHELL):
                    inner = _text(self._objects, self._base, path)
                    self._give(words_of(inner), level + 1)


def scripts_run_by(objects: Objects, base: str, commands: Iterable[str], depth: int = _SCRIPT_DEPTH) -> set[str]:
    return Scripts(objects, base, commands, depth).run


def reads_staged_changes(objects: Objects, base: str, command: str) -> bool:
    """Whether a check is a commit hook, or looks at what is staged as one does."""
    words = words_of(command)
    texts = [command, *(_text(objects, base, path) for path in scripts_run_by(objects, base, [command], depth=0))]
    if _MANAGERS.intersection(words):
        texts += _package_scripts(objects, base, words)
    if "make" in words:
        texts += [recipe for targets, recipe in _recipes(objects, base) if targets.intersection(words)]
    return any(map(_STAGED.search, texts))


def only_searches(check: str) -> bool:
    """Whether a check only looks for words in files. It asks for an edit to them, and runs no test."""
    commands = commands_in(check)
    return bool(commands) and all(map(_is_plain_search, commands or ()))


def _is_plain_search(command: Command) -> bool:
    words = command.words[1:] if command.words[:2] == ["git", "grep"] else command.words
    short_options = [word for word in words if word.startswith("-") and not word.startswith("--")]
    reads_patterns = any("f" in word for word in short_options) or any(word.startswith("--file") for word in words)
    return words[0] in ("grep", "rg") and not command.inputs and not reads_patterns


def _names(word: str, path: str) -> bool:
    """Whether a word may mean this file, whichever folder the program starts in or sees the checkout as."""
    return f"/{word}".endswith(f"/{path}") or f"/{path}".endswith(f"/{word}") or fnmatchcase(path, word)


def _steps_run_by(objects: Objects, base: str, programs: set[str], words: list[str]) -> Iterator[str]:
    if "make" in programs:  # a target may lead to any other
        yield from (recipe for _, recipe in _recipes(objects, base))
    if programs & _MANAGERS:
        yield from _package_scripts(objects, base, words)


def _package_scripts(objects: Objects, base: str, words: list[str]) -> list[str]:
    """The scripts of package.json that these words name."""
    scripts = scripts_in(objects.content(objects.item(base, "package.json")))
    return [script for name, script in scripts.items() if name in words]


def _recipes(objects: Objects, base: str) -> list[tuple[set[str], str]]:
    return Makefile(_text(objects, base, "Makefile")).recipes


def _text(objects: Objects, base: str, path: str) -> str:
    content = objects.content(objects.item(base, path))[:_LONGEST_SCRIPT]
    return "" if b"\0" in content else content.decode(errors="replace")
