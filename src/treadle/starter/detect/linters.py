"""The lint, format and type checks that a project asks for, as commands for a workspace."""

import fnmatch
import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from treadle.shell.makefile import Makefile
from treadle.starter.detect import node
from treadle.starter.detect.ci import Job, Script, Variables, document_of, rows, table, text
from treadle.starter.detect.package import Package, Way
from treadle.starter.detect.python import installer
from treadle.starter.detect.reach import Reached, reached
from treadle.suites.calls import scripts_in
from treadle.suites.linters import LinterCall, linter_call
from treadle.text import one_line

# Scripts of package.json and targets of make that a project has for this, whether or not a CI calls them.
_USUAL = ("*lint*", "*type*", "*check*", "ci", "build")
_TITLES = ("lint", "format", "type check", "typecheck", "type-check", "style")
_NO_CHECKS = ("install", "set", "cache", "restore", "upload")
_FOR_ANY = ("NODE_ENV", "RAILS_ENV", "DJANGO_SETTINGS_MODULE", "RUSTFLAGS")
_DECLARING = r"(.*/)?(requirements[^/]*|requirements/[^/]*|[^/]*-requirements)\.txt|pyproject\.toml|setup\.cfg|tox\.ini"
_PLUGINS = {"flake8": ("flake8-", "pep8-"), "pylint": ("pylint-", "pylint_"), "mypy": ("types-", "django-stubs")}


class Asked(NamedTuple):
    """A check, with the ways to run it: as the tests' set-up leaves things, then with its program installed too."""

    typed: str
    source: str  # the file that asks for it
    ways: list[Way]  # with no set-up, or one to add to the tests'
    obstacle: str = ""  # why there are none

    @property
    def loads_the_project(self) -> bool:
        return self.typed.startswith(("mypy", "pylint", "manage.py", "rails", "next", "prisma", "nux", "astro"))


def asked_for(package: Package, jobs: Sequence[Job], taken: Sequence[Way]) -> list[Asked]:
    """What CI runs in this package, and then what the package has by the usual names, for other programs."""
    root = package.at("")
    found: dict[tuple[str, ...], tuple[str, Reached, LinterCall]] = {}
    for job in jobs:
        for command, call in _calls(root, job.scripts):
            found.setdefault((command.folder, call.name, *call.arguments), (job.file, command, call))
    for folder in dict.fromkeys([*(way.folder for way in taken), package.folder]):
        for file, script in _usual(root.at(folder)):
            known = {(key[0], key[1]) for key in found}
            for command, call in _calls(root, [script]):
                is_known = any(
                    name == call.name and (at == command.folder or call.home == "python") for at, name in known
                )
                if not is_known:
                    found.setdefault((command.folder, call.name, *call.arguments), (file, command, call))
    within = posixpath.join(package.folder, "")
    asked = [
        _with_variables(_asked(root.at(command.folder), source, call, taken), command.variables)
        for source, command, call in found.values()
        if f"{command.folder}/".startswith(within)
    ]
    return [*asked, *(each for job in jobs for each in _unknown(root, job, within))]


def _usual(package: Package) -> Iterator[tuple[str, Script]]:
    targets = [name for names, _ in Makefile(package.text("Makefile")).recipes for name in names]
    scripts = list(scripts_in(package.text("package.json").encode()))
    for file, runner, names in (("package.json", "npm run", scripts), ("Makefile", "make", targets)):
        for name in dict.fromkeys(name for usual in _USUAL for name in sorted(fnmatch.filter(names, usual), key=len)):
            yield posixpath.join(package.folder, file), Script(f"{runner} {shlex.quote(name)}", package.folder, {})
    for path in package.matching(r"(scripts?|bin)/(lint|check)(\.sh)?"):
        yield posixpath.join(package.folder, path), Script(path, package.folder, {})
    if not package.folder:
        yield ".pre-commit-config.yaml", Script("pre-commit run", "", {})


def _unknown(root: Package, job: Job, within: str) -> Iterator[Asked]:
    """The steps that are called checks, and run no program that is known for one. They are only named."""
    for script in job.scripts:
        title, shown = script.title.lower(), one_line(script.text.strip() or script.title, 80)
        is_check = any(word in title for word in _TITLES) and not title.startswith(_NO_CHECKS)
        is_within = f"{script.folder}/".startswith(within)
        if is_check and is_within and not any(linter_call(command.words) for command in reached(root, script)):
            yield Asked(shown, job.file, [], "it is no tool that Treadle knows")


def _calls(root: Package, scripts: Sequence[Script]) -> Iterator[tuple[Reached, LinterCall]]:
    for command in (command for script in scripts for command in reached(root, script)):
        if (call := linter_call(command.words)) and (call := call.judging()):
            yield command, call


def _asked(package: Package, source: str, call: LinterCall, taken: Sequence[Way]) -> Asked:
    program = call.name.partition(" ")[0]
    typed = " ".join([program, *call.arguments])
    if any(sign in typed + package.folder for sign in ("$", "`", "{posargs", "{toxinidir", "{env")):
        return Asked(typed, source, [], "it has a value that only CI knows")
    if call.home == "python":
        ways = _in_python(package, source, call, taken)
    elif call.home == "node":
        ways = [node.running(package, typed, [way.setup for way in taken])]
    elif call.home == "ruby":
        launched = (f"bin/{typed}" if package.has(f"bin/{program}") else f"bundle exec {typed}", typed)
        ways = [Way(package.within(command)) for command in launched]
    else:
        ways = [Way(package.within(typed))]
    return Asked(typed, source, ways)


def _with_variables(asked: Asked, variables: Variables) -> Asked:
    """Give a tool the variables that are meant for it, such as ESLINT_USE_FLAT_CONFIG."""
    program = asked.typed.partition(" ")[0].upper()
    meant = {n: v for n, v in variables.items() if (n.startswith(program) or n in _FOR_ANY) and "$" not in v}
    lead = "".join(
        f"export {name}={shlex.quote(value)} && " for name, value in meant.items() if not name.endswith("TOKEN")
    )
    return asked._replace(ways=[way._replace(check=lead + way.check) for way in asked.ways])


def _in_python(package: Package, source: str, call: LinterCall, taken: Sequence[Way]) -> list[Way]:
    program, arguments = call.name.partition(" ")[0], "".join(f" {word}" for word in call.arguments)
    above = [each.folder for each in package.upwards()]
    own = min((way for way in taken if way.python), key=lambda way: way.folder not in above, default=None)
    if not own:
        return [Way(package.within(program + arguments))]
    home, python = package.at(own.folder), own.python
    if python.startswith(".venv"):
        python = shlex.quote(posixpath.relpath(posixpath.join("/", own.folder, python), f"/{package.folder}"))
    elif python.startswith("uv run") and own.folder not in above:
        python = f"uv run --project {shlex.quote(posixpath.relpath(f'/{own.folder}', f'/{package.folder}'))} python"
    if program == "manage.py":
        return [Way(package.within(f"{python} {call.program}{arguments}"))]
    command, wanted = f"{python} -m {program}{arguments}", _requirements(home, source, program)
    if python.startswith("uv run"):
        added = "".join(f"--with {shlex.quote(name)} " for name in wanted)
        second = Way(package.within(command.replace("uv run ", f"uv run {added}", 1)))
    elif own.python.startswith(".venv"):
        second = Way(package.within(command), home.within(f"{installer()} {shlex.join(wanted)}"))
    else:
        second = Way(package.within(program + arguments))
    return [Way(package.within(command)), second]


def _requirements(package: Package, source: str, program: str) -> list[str]:
    """The program and its plug-ins, at the versions that the project names."""
    root = package.at("")
    said = f"{package.text(*package.matching(_DECLARING))}\n{root.text(source)}"
    wanted = {program: ""}
    for repository in map(table, rows(document_of(root, ".pre-commit-config.yaml").get("repos"))):
        version = text(repository.get("rev")).removeprefix("v")
        if program in text(repository.get("repo")) and version.replace(".", "").isdigit():
            wanted[program] = f"=={version}"
    for name, version in re.findall(r"(?<![\w./-])([A-Za-z][\w-]*)((?: ?[=<>~]=? ?\d[\w.*]*,?)*)", said):
        if (name == program and version) or (name.startswith(_PLUGINS.get(program, ())) and f"tool.{name}" not in said):
            wanted[name] = version.replace(" ", "").rstrip(",") or wanted.get(name, "")
    return [name + version for name, version in wanted.items()]
