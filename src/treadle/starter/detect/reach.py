"""The commands that a script comes to through package.json, make, tox, pre-commit and scripts. Nothing is run."""

import configparser
import posixpath
import shlex
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import NamedTuple

from treadle.shell.grammar import unquoted
from treadle.shell.launchers import is_assignment, launch_of, name_of
from treadle.shell.makefile import Makefile
from treadle.shell.steps import steps_of
from treadle.starter.detect.ci import Script, Variables, document_of, inside, rows, table, text
from treadle.starter.detect.node import members_of
from treadle.starter.detect.package import Package
from treadle.suites.calls import script_call, scripts_in
from treadle.suites.linters import linter_call

_DEEPEST = 6
_HOOKS = {"ruff": "ruff check", "ruff-check": "ruff check", "ruff-format": "ruff format", "biome-check": "biome check"}
_MANAGERS = ("npm", "npx", "pnpm", "yarn", "bun", "turbo", "lerna")
_FOR_PACKAGES = {"-r", "--recursive", "--filter", "-F", "--workspace", "--workspaces", "workspace", "workspaces"}
_FOR_PACKAGES |= {"turbo", "lerna"}
_RUN_SCRIPTS = ("run-s", "run-p", "npm-run-all", "npm-run-all2")
_COMPOSE_VALUED = ("-f", "--file", "-e", "--env", "-u", "--user", "-w", "--workdir", "-v", "-p", "--entrypoint")


class Reached(NamedTuple):
    words: list[str]  # as typed, without the variables before them
    folder: str
    variables: Variables
    container: str = ""  # the service of `docker compose` that it runs in


def reached(root: Package, script: Script) -> list[Reached]:
    return list(_Reader(root).script(script, 0))


class _Reader:
    def __init__(self, root: Package) -> None:
        self._root = root
        self._seen: set[tuple[str, str]] = set()

    def script(self, script: Script, depth: int) -> Iterator[Reached]:
        source, folder, variables, _ = script
        if depth > _DEEPEST or (source, folder) in self._seen:
            return
        self._seen.add((source, folder))
        source = source.replace("\r\n", "\n").replace("\\\n", " ").replace("${{", '"${CI}').replace("}}", '"')
        for line in source.split("\n"):
            steps = steps_of(line) or steps_of(line.partition(" #")[0])
            for step, after in zip(steps, [*steps[1:], None], strict=False):
                words = step.words[step.words[:1] == ["export"] :]
                start = next((at for at, word in enumerate(words) if not is_assignment(word)), len(words))
                own = {name: unquoted(value) for name, _, value in (word.partition("=") for word in words[:start])}
                if start == len(words):
                    variables = variables | own
                elif words[start] == "cd":
                    folder = inside(folder, unquoted(words[-1]))
                elif step.joint != "||" or not after or after.words[0] not in ("true", ":", "echo"):
                    yield from self._command(Reached(words[start:], folder, variables | own), depth)

    def _command(self, command: Reached, depth: int) -> Iterator[Reached]:
        if command.folder.startswith(("/", "..")):
            return
        if inner := _in_container(command):
            yield from (each._replace(container=inner.container) for each in self._command(inner, depth))
            return
        scripts = list(self._called_by(command))
        if not scripts:
            yield command
        for source, folder in scripts:
            yield from self.script(Script(source, folder, command.variables), depth + 1)

    def _called_by(self, command: Reached) -> Iterator[tuple[str, str]]:
        """The scripts that a command stands for, each with its folder."""
        here, folder, plain = self._root.at(command.folder), command.folder, list(map(unquoted, command.words))
        launch, scripts = launch_of(plain), scripts_in(here.text("package.json").encode())
        if call := script_call(command.words, scripts):
            yield scripts.get(f"pre{call.name}", ""), folder
            yield " ".join([scripts[call.name], *call.arguments]), folder
            return
        if plain[0] in _MANAGERS and _FOR_PACKAGES.intersection(word.partition("=")[0] for word in plain):
            yield from _in_packages(here, " ".join(plain).replace("=", " ").split())
            return
        if not launch.places or linter_call(command.words):
            return
        program, *arguments = plain[launch.places[-1] :]
        if launch.kind == "shell_code":
            yield program, folder
        elif name_of(program) in _RUN_SCRIPTS:
            yield from ((f"npm run {n}", folder) for n in scripts if any(fnmatchcase(n, each) for each in arguments))
        elif program == "make":
            if arguments[:1] == ["-C"] and arguments[1:]:
                folder, arguments = inside(folder, arguments[1]), arguments[2:]
            makefile = Makefile(self._root.at(folder).text("Makefile"))
            yield from ((line, folder) for line in makefile.commands_for(arguments))
        elif program == "tox":
            yield from ((line, folder) for line in _tox(here, arguments))
        elif program in ("pre-commit", "prek") and arguments[:1] == ["run"]:
            yield from ((line, "") for line in _hooks(self._root))
        elif posixpath.normpath(program) in here.tracked:
            source = here.text(program)
            if program.endswith((".sh", ".bash")) or source.partition("\n")[0].rstrip().endswith("sh"):
                yield source, folder


def _in_container(command: Reached) -> Reached | None:
    """What `docker compose run` or `exec` starts."""
    words = command.words
    if words[0] != "docker-compose" and words[:2] != ["docker", "compose"]:
        return None
    places = [at for at, word in enumerate(words) if not word.startswith("-") and words[at - 1] not in _COMPOSE_VALUED]
    action, service, program = [*places[1 + (words[0] == "docker") :], 0, 0, 0][:3]
    if not program or words[action] not in ("run", "exec"):
        return None
    return command._replace(words=words[program:], container=words[service])


def _in_packages(top: Package, words: list[str]) -> Iterator[tuple[str, str]]:
    """The scripts that a command such as `pnpm -r lint` runs: in the packages that it names, or else in all."""
    members = members_of(top)
    named = [each for each in members if posixpath.basename(each.folder) in map(posixpath.basename, words)]
    for member in named or members:
        scripts = scripts_in(member.text("package.json").encode())
        yield from ((f"npm run {shlex.quote(word)}", member.folder) for word in words if word in scripts)


def _tox(package: Package, arguments: list[str]) -> Iterator[str]:
    settings = configparser.ConfigParser(interpolation=None, strict=False)
    with suppress(configparser.Error):
        settings.read_string(package.text("tox.ini"))
    named = ",".join(word.removeprefix("-e") for word in arguments).split(",")
    chosen = [name for name in named if f"testenv:{name}" in settings]
    for name in chosen or settings.get("tox", "envlist", fallback="").replace(",", " ").split():
        yield settings.get(f"testenv:{name}", "commands", fallback="").replace("{posargs}", "")
    if not chosen:
        yield settings.get("testenv", "commands", fallback="").replace("{posargs}", "")


def _hooks(root: Package) -> Iterator[str]:
    """Each hook of pre-commit, as a command for all files. Those of other repositories go by their usual program."""
    for repository in map(table, rows(document_of(root, ".pre-commit-config.yaml").get("repos"))):
        for hook in map(table, rows(repository.get("hooks"))):
            name = text(hook.get("id"))
            files = [] if hook.get("pass_filenames") == "false" else ["."]
            entry = text(hook.get("entry")) or _HOOKS.get(name) or shlex.quote(name)
            yield f"{entry} {shlex.join([*map(text, rows(hook.get('args'))), *files])}"
