"""Projects with a package.json."""

import json
import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from treadle import patterns
from treadle.shell.steps import steps_of
from treadle.starter.detect.ci import document_of, rows, table, text
from treadle.starter.detect.package import Package, Way
from treadle.suites.calls import SCRIPT_PATH, is_berry, scripts_in
from treadle.suites.report_options import script_with_results, with_results

# By lock file: the manager, and its ways to install, the strictest first.
_MANAGERS = {
    "pnpm-lock.yaml": ("pnpm", "pnpm install --frozen-lockfile", "pnpm install --ignore-scripts"),
    "yarn.lock": ("yarn", "yarn install", "yarn install --ignore-engines --ignore-scripts"),
    "bun.lock": ("bun", "bun install --frozen-lockfile"),
    "bun.lockb": ("bun", "bun install --frozen-lockfile"),
    "package-lock.json": ("npm", "npm ci", "npm install --ignore-scripts"),
    "npm-shrinkwrap.json": ("npm", "npm ci", "npm install --ignore-scripts"),
}
_UNLOCKED = "npm install --no-package-lock"
_TESTS = ("test", "test:unit", "test:run", "test:ci", "unit")
_MAKERS = ("generate", "codegen", "gen", "prisma:generate", "db:generate", "build")
# Test scripts that run that of every package, and do nothing else.
_FOR_EACH = (
    *("pnpm -r test", "pnpm --recursive test", "pnpm test -r", "npm test --workspaces", "npm --workspaces test"),
    *("npm test -ws", "yarn workspaces test", "yarn workspaces foreach test", "bun --filter * test", "lerna test"),
)
_NO_DIFFERENCE = ("run", "--if-present", "--parallel", "--stream", "--no-bail", "--all", "-A", "-p", "-v", "-t")


def ways(package: Package) -> Iterator[Way]:
    scripts = _scripts(package)
    names = [name for name in _TESTS if name in scripts and "no test specified" not in scripts[name]]
    top, manager, installs = _manager(package)
    if not names:
        if manager == "bun" and package.has("package.json") and "bun:test" in package.text(*package.tests[:50]):
            yield from (Way(package.within(with_results("bun test")), top.within(install)) for install in installs)
        return
    # What a build makes follows the source, so it is made in the check and not once by `setup`.
    makers = [f"{manager} run {name} && " for name in _MAKERS if name in scripts]
    leads = ["".join(makers[:count]) for count in range(len(makers) + 1)]
    if "build" in scripts and _tests_the_build(package, scripts):
        leads = [makers[-1], leads[-1]]
    for install in installs:
        for name in names:
            check = script_with_results(manager, scripts, name, berry=_is_berry(top))
            if not package.tests:
                check = re.sub(r"(?=--json|--reporter=default)", "--passWithNoTests ", check)
            yield from (Way(package.within(lead + check), top.within(install)) for lead in leads)
            if package.folder and not top.folder and "build" in _scripts(top):  # it may import its built neighbours
                yield Way(f"{manager} run build && {package.within(check)}", install)


def tested_members(package: Package) -> list[Package]:
    """The packages of a monorepo whose tests are all that its own test script runs."""
    scripts = _scripts(package)
    words = [word.strip("'\"") for step in steps_of(scripts.get("test", "")) for word in step.words]
    if " ".join(word for word in words if word not in _NO_DIFFERENCE) not in _FOR_EACH or "pretest" in scripts:
        return []
    members = members_of(package)
    return [each for each in members if "no test specified" not in _scripts(each).get("test", "no test specified")]


def only_drives_browsers(package: Package) -> bool:
    """Whether its tests need a browser and the whole application running."""
    manifests = package.text(*package.matching(r"(.*/)?package\.json")[:50])
    has_others = any(runner in manifests for runner in ("jest", "vitest", "mocha", "--test", "bun test"))
    return bool(package.matching(r"(.*/)?(playwright|cypress)\.config\.\w+")) and not has_others


def members_of(package: Package) -> list[Package]:
    """The packages of a monorepo."""
    globs = document_of(package, "pnpm-workspace.yaml").get("packages")
    with suppress(ValueError, RecursionError):
        declared = table(json.loads(package.text("package.json"))).get("workspaces")
        globs = globs or table(declared).get("packages") or declared
    is_member = patterns.matcher(tuple(f"{text(glob).rstrip('/')}/package.json" for glob in rows(globs)))
    manifests = filter(is_member, package.matching(r".+/package\.json"))
    return [package.at(posixpath.join(package.folder, posixpath.dirname(path))) for path in manifests]


def launched(package: Package, command: str) -> str:
    """A command whose program a package has installed. Unlike `npx`, this fetches nothing."""
    top, manager, _ = _manager(package)
    if manager == "yarn" and _is_berry(top):
        return f"yarn run {'-T ' * (top != package)}{command}"
    if top != package:
        above = posixpath.relpath(f"/{top.folder}/node_modules/.bin", f"/{package.folder}")
        return f"env {SCRIPT_PATH.replace(':', f':$PWD/{above}:')} {command}"
    return f"node_modules/.bin/{command}"


def running(package: Package, command: str, setups: Sequence[str]) -> Way:
    """How to run such a command, with the install if none of these set-ups is that."""
    top, _, installs = _manager(package)
    is_installed = any(top.within(install) in setups for install in installs) or not top.has("package.json")
    return Way(package.within(launched(package, command)), "" if is_installed else top.within(installs[0]))


def _scripts(package: Package) -> dict[str, str]:
    return scripts_in(package.text("package.json").encode())


def _manager(package: Package) -> tuple[Package, str, list[str]]:
    """Where packages are installed, by what, and how. In a monorepo that is above the package."""
    top = next(filter(_has_workspaces, package.upwards()), package)
    for place in (package, top):
        for lock, (manager, *installs) in _MANAGERS.items():
            if place.has(lock):
                return place, manager, installs
    if named := re.search(r'"packageManager"\s*:\s*"(pnpm|yarn|bun)@', top.text("package.json")):
        return top, named[1], [f"{named[1]} install"]
    return top, "npm", [_UNLOCKED, f"{_UNLOCKED} --ignore-scripts"]


def _is_berry(top: Package) -> bool:
    return is_berry(top.text("yarn.lock").encode())


def _has_workspaces(package: Package) -> bool:
    return '"workspaces"' in package.text("package.json") or package.has("pnpm-workspace.yaml")


def _tests_the_build(package: Package, scripts: dict[str, str]) -> bool:
    """Whether the tests import a build that they do not make. One that the install has left would go stale."""
    if re.search(r"\b(build|tsc(?! .*--noEmit)|compile)\b", f"{scripts.get('pretest')} {scripts.get('test')}"):
        return False
    manifest, tests = package.text("package.json"), package.text(*package.tests[:50])
    folders = re.findall(r"""["'](?:\.\.?/)+(dist|build|lib|out|cjs|esm)\b""", tests)
    itself = ("..", "../", *re.findall(r'"name"\s*:\s*"([^"]+)"', manifest)[:1])
    if any(re.search(rf"""(from |require\()["']{re.escape(name)}["']""", tests) for name in itself):
        folders += re.findall(r'"(?:main|import|require|default)"\s*:\s*"(?:\./)?(\w+)/', manifest)
    return any(not package.matching(rf"(.*/)?{folder}/.*") for folder in set(folders))
