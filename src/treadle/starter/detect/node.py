"""Projects with a package.json."""

import re
from collections.abc import Iterator

from treadle.starter.detect.package import Package, Way
from treadle.suites.calls import scripts_in
from treadle.suites.report_options import script_with_results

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


def ways(package: Package) -> Iterator[Way]:
    scripts = _scripts(package)
    names = [name for name in _TESTS if name in scripts and "no test specified" not in scripts[name]]
    if not names:
        return
    top, manager, installs = _manager(package)
    # What a build makes follows the source, so it is made in the check and not once by `setup`.
    makers = [f"{manager} run {name} && " for name in _MAKERS if name in scripts]
    leads = ["".join(makers[:count]) for count in range(len(makers) + 1)]
    if "build" in scripts and _tests_the_build(package, scripts):
        leads = [makers[-1], leads[-1]]
    for install in installs:
        for name in names:
            check = script_with_results(manager, scripts, name)
            if not package.tests:
                check = re.sub(r"(?=--json|--reporter=default)", "--passWithNoTests ", check)
            yield from (Way(package.within(lead + check), top.within(install)) for lead in leads)
            if package.folder and not top.folder and "build" in _scripts(top):  # it may import its built neighbours
                yield Way(f"{manager} run build && {package.within(check)}", install)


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
