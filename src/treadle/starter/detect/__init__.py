"""How a repository runs its tests: its suites, each with the ways to try."""

import json
import posixpath
import re
import shlex
import shutil
import tomllib
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from treadle.git.repo import Repo
from treadle.starter.detect import node, others, python
from treadle.starter.detect.package import Package, Way
from treadle.suites.calls import SCRIPT_PATH

Suite = list[Way]  # the likeliest first

MOST_SUITES = 6
_LANGUAGES: dict[str, Callable[[Package], Iterator[Way]]] = {
    ".js .jsx .mjs .cjs .ts .tsx .vue .svelte": node.ways,
    ".rs": others.rust,
    ".go": others.go,
    ".rb": others.ruby,
    ".java .kt .scala": others.jvm,
    ".ex .exs": others.elixir,
    ".py": python.ways,
}
_MANIFEST = (
    r"(package\.json|pyproject\.toml|setup\.py|requirements\.txt|go\.mod|Cargo\.toml|Gemfile|pom\.xml|mix\.exs"
    r"|build\.gradle(\.kts)?|gradlew)"
)
_NO_PACKAGE = re.compile(r"(^|/)(\.|docs?/|examples?/|tests?/|bench\w*/|vendor/|third_party/|fixtures?/|tools/)")
_HOOK_RUNNERS = {".pre-commit-config.yaml": "pre-commit run", "lefthook.yml": "lefthook run pre-commit"}


def suites_of(root: Path, tracked: list[str], folder: str = "") -> list[Suite]:
    """Find the suites to check with.

    Those of the nearest project at or above the folder, the main one first; or else of the packages below.
    """
    for package in Package(root, tracked, folder).upwards():
        # Test files alone make no project of a folder: they may be those of a package above it or below.
        own = _suites_in(package) if package.matching(rf"{_MANIFEST}|Makefile") else []
        if suites := own or [suite for below in _packages_below(package) for suite in _suites_in(below)]:
            return suites
    return _suites_in(Package(root, tracked))


def broken_manifests(root: Path, folder: str) -> Iterator[str]:
    """What is wrong with those at or above the folder. They are passed over, so a person must be told."""
    readers: dict[str, Callable[[str], object]] = {"package.json": json.loads, "pyproject.toml": tomllib.loads}
    for package in Package(root, (), folder).upwards():
        for name in filter(package.has, readers):
            try:
                readers[name](package.text(name))
            except (ValueError, RecursionError) as error:
                yield f"{posixpath.join(package.folder, name)} cannot be read: {error}"


def likeliest_way(root: Path, tracked: list[str], folder: str = "") -> Way:
    return next((suite[0] for suite in suites_of(root, tracked, folder)), Way())


def setups_for(check: str, suites: list[Suite]) -> list[str]:
    """Find the set-ups for a check that a person gave.

    For a check that a person gave. A Python environment is of no use to one that does not name it.
    """
    setups = (way.setup for way in suites[0]) if suites else ()
    signs = ((setup, re.search(r"\.venv|\b(?:uv|poetry|pipenv) (?!venv)", setup)) for setup in setups)
    return [*(setup for setup, sign in signs if not sign or sign[0] in check), ""]


def pre_commit_hook(repo: Repo) -> str:
    """The command that runs the project's pre-commit hook, which Treadle's own commits skip."""
    root, hook = repo.root, repo.hook("pre-commit")
    if (root / ".husky/pre-commit").exists():
        return f"{SCRIPT_PATH} sh -e .husky/pre-commit"
    for settings, command in _HOOK_RUNNERS.items():
        if (root / settings).exists() and (not hook or shutil.which(command.split()[0])):
            return command
    if not hook or not hook.is_relative_to(root):
        return shlex.quote(str(hook)) if hook else ""
    path = str(hook.relative_to(root))
    return shlex.quote(f"./{path}") if repo.objects.item("HEAD", path) else f'"$TREADLE_CHECKOUT/{path}"'


def _suites_in(package: Package) -> list[Suite]:
    """A package's suites: one for the main language, and one for each other that has tests of its own."""
    files, tests = (Counter(posixpath.splitext(p)[1] for p in paths) for paths in (package.tracked, package.tests))
    suites: list[Suite] = []
    by_size = sorted(_LANGUAGES, key=lambda endings: -sum(files[ending] for ending in endings.split()))
    last = node.ways if node.only_drives_browsers(package) else None
    for endings in sorted(by_size, key=lambda endings: _LANGUAGES[endings] is last):
        is_tested = endings == ".rs" or any(tests[ending] for ending in endings.split())
        if (is_tested or not suites) and (ways := list(dict.fromkeys(_LANGUAGES[endings](package)))):
            suites.append([way._replace(folder=way.folder or package.folder) for way in ways])
    if suites and (members := _members(package)):
        return [*members, *(suite for suite in suites if suite[0].setup != members[0][0].setup)]
    if not re.search(r"^test[ \t]*:", package.text("Makefile"), re.MULTILINE):
        return suites
    main = suites[0] if suites else []
    first = main[0] if main else Way()
    verbose = 'GOFLAGS="$GOFLAGS -v" ' if package.has("go.mod") else ""
    setup = "" if ".venv" in first.setup else first.setup
    make = Way(package.within(f"{verbose}make test"), setup, folder=package.folder)
    # A runner that writes a report is called directly, since that makes the gates sharper.
    is_direct = "TREADLE_JUNIT" in first.check or ".venv" in first.setup
    return [[*main, make] if is_direct else [make, *main], *suites[1:]]


def _members(package: Package) -> list[Suite]:
    """Where the test script only calls those of a few packages, their suites: each can then give its results."""
    members = [[way._replace(folder=each.folder) for way in node.ways(each)] for each in node.tested_members(package)]
    return members if all(members) and len(members) <= MOST_SUITES else []


def _packages_below(package: Package) -> list[Package]:
    manifests = package.matching(rf"([^/]+/){{1,2}}{_MANIFEST}")
    folders = sorted({posixpath.dirname(path) for path in manifests if not _NO_PACKAGE.search(path)})
    outermost = (folder for folder in folders if posixpath.dirname(folder) not in folders)
    return [package.at(posixpath.join(package.folder, folder)) for folder in outermost]
