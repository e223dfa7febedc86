"""For each runner, the arguments that make it run only certain files. None where it would run none of them."""

import posixpath
import re
import shlex
import tomllib
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from itertools import pairwise
from typing import NamedTuple

from treadle.shell.grammar import unquoted
from treadle.suites.calls import is_berry

_SCRIPT = r"\.[cm]?[jt]sx?$"
_NAMED_A_TEST = rf"([._-](test|spec)|(^|/)test(-[^/]*)?){_SCRIPT}"
_DECLARES_A_TEST = rb"(?m)^\s*(await )?(test|it|describe|suite)(\.\w+)*\s*[(`]"
# Up to the next key or section. What tox's own commands say does not hold for the check.
_PYTEST_SETTING = re.compile(r"(?ms)^[\w. \t]*?(?:addopts|python_files)\s*[=:].*?(?=^\[|^\w[\w.-]*\s*[=:]|\Z)")

# The options whose value may be the next word, which is then no path to run.
_PYTEST = """-k -m -p -c -o -W -n -r --tb --maxfail --junitxml --junit-xml --rootdir --ignore --ignore-glob --deselect
    --durations --timeout --dist --cov --cov-report --cov-config --cov-fail-under --import-mode --basetemp --color --ds
    --capture --log-level --override-ini --confcutdir --reruns --numprocesses --doctest-glob"""
_UNITTEST = "-k -s -p -t --start-directory --pattern --top-level-directory --durations"
_DJANGO = "-k -p -t -v --pattern --top-level-directory --verbosity --settings --tag --exclude-tag --parallel"
_BUN = "-t -r --test-name-pattern --preload --timeout --reporter --reporter-outfile --env-file --coverage-reporter"
_VITEST = """-c -t -r --config --root --dir --project --reporter --outputFile --outputFile.junit --environment --pool
    --testNamePattern --exclude --mode --bail --retry --testTimeout --maxWorkers"""
_JEST = """-c -t -w --config --env --reporters --outputFile --maxWorkers --testNamePattern --testTimeout --rootDir
    --selectProjects --testEnvironment --testPathIgnorePatterns"""
_NODE = """-r -C --require --import --loader --experimental-loader --conditions --env-file --test-reporter
    --test-reporter-destination --test-name-pattern --test-skip-pattern --test-concurrency --test-timeout"""
_MOCHA = """-r -R -O -t -u -g -f -s -j -n --require --reporter --reporter-option --reporter-options --timeout --ui
    --grep --fgrep --slow --jobs --config --extension --file --ignore --exclude --retries --loader
    --import --node-option"""
_GO = """-run -skip -tags -timeout -count -p -parallel -cpu -coverprofile -covermode -coverpkg -ldflags -gcflags -mod
    -shuffle -vet -exec -bench"""
_RSPEC = "-f -o -r -I -t -e -P --format --out --require --tag --example --order --seed --pattern --exclude-pattern"


class Wanted(NamedTuple):
    files: list[str]
    read: Callable[[str], bytes]
    above: "Wanted | None" = None

    @property
    def is_berry(self) -> bool:
        """Whether Yarn 2 or later runs scripts here. Programs are then found only through it."""
        return is_berry(self.read("yarn.lock")) or bool(self.above and self.above.is_berry)

    def under(self, folder: str) -> "Wanted":
        if folder == ".":
            return self
        inside = [file.removeprefix(f"{folder}/") for file in self.files if file.startswith(f"{folder}/")]
        return Wanted(inside, lambda path: self.read(f"{folder}/{path}"), self)

    def like(self, name: str, content: bytes = b"") -> list[str]:
        return [file for file in self.files if re.search(name, file) and re.search(content, self.read(file))]

    def nearest(self, file: str, manifest: str) -> str:
        """The folder of the project that a file belongs to."""
        folder = posixpath.dirname(file)
        while folder and not self.read(f"{folder}/{manifest}"):
            folder = posixpath.dirname(folder)
        return folder


def _pytest(arguments: list[str], wanted: Wanted) -> list[str] | None:
    options, places = _parted(arguments, _PYTEST)
    settings = b"\n".join(map(wanted.read, ("pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini")))
    said = " ".join([*options, *_PYTEST_SETTING.findall(settings.decode(errors="replace"))])
    files = wanted.like(r"(^|/)(test_[^/]*|[^/]*_test)\.py$")
    if "python_files" in said:
        files += wanted.like(r"(?<!conftest)\.py$", rb"def test")
    if "--doctest-modules" in said:
        files += wanted.like(r"\.py$", rb">>> ")
    ignored = _values(options, "--ignore", "--ignore-glob")
    files = [file for file in _among(files, places) if not (ignored and _among([file], ignored))]
    if re.search(r"--cov\b", said):
        options.append("--no-cov")
    return _with(options, files)


def _unittest(arguments: list[str], wanted: Wanted) -> list[str] | None:
    options, places = _parted(arguments, _UNITTEST)
    if places and places[0] != "discover":
        files = _among(wanted.like(r"\.py$", rb"def test"), [*places, *(p.replace(".", "/") + "*" for p in places)])
        return _with(options, files)
    start = [*_values(options, "-s", "--start-directory"), *places[1:2], "."][0]
    pattern = [*_values(options, "-p", "--pattern"), *places[2:3], "test*.py"][0]
    top = [*_values(options, "-t", "--top-level-directory"), *places[3:4], start][0]
    files = _among(wanted.like(r"\.py$", rb"def test"), [start])
    files = [file for file in files if fnmatchcase(posixpath.basename(file), pattern)]
    if not files or "-k" in options:
        return None
    # Discovery stays, since it decides what the modules are called and what they can import.
    modules = [posixpath.relpath(file, top).removesuffix(".py").replace("/", ".") for file in files]
    return [*arguments, *(f"-k {shlex.quote(f'{module}.*')}" for module in modules)]


def _django(arguments: list[str], wanted: Wanted) -> list[str] | None:
    options, labels = _parted(arguments, _DJANGO)
    pattern = [*_values(options, "-p", "--pattern"), "test*.py"][0]
    files = [file for file in wanted.like(r"\.py$", rb"def test") if fnmatchcase(posixpath.basename(file), pattern)]
    files = _among(files, [*labels, *(label.replace(".", "/") + end for label in labels for end in ("", ".py"))])
    # By name and not as labels, which must be importable from here: `shop/tests.py` may lie in `src/`.
    modules = [".".join(file.removeprefix("src/").removesuffix(".py").split("/")[-3:]) for file in files]
    if not files or "-k" in options:
        return None
    return [*arguments, *(f"-k {shlex.quote(f'*{module}.*')}" for module in modules)]


def _bun(arguments: list[str], wanted: Wanted) -> list[str] | None:
    options, filters = _parted(_without(arguments, r"--coverage(?!-)|--pass-with-no-tests"), _BUN)
    files = [f for f in wanted.like(_NAMED_A_TEST) if not filters or any(p.removeprefix("./") in f for p in filters)]
    return _with(options, [f"./{file}" for file in files])


def _vitest(arguments: list[str], wanted: Wanted) -> list[str] | None:
    options, filters = _parted(_without(arguments, r"--coverage|--passWithNoTests|--watch"), _VITEST)
    if filters[:1] in (["run"], ["watch"]):
        filters = filters[1:]
    files = [*_script_tests(wanted), *wanted.like(_SCRIPT, rb"import\.meta\.vitest")]
    files = [file for file in files if not filters or any(part.removeprefix("./") in file for part in filters)]
    return _with(["run", *options, "--coverage.enabled=false", "--passWithNoTests=false"], files)


def _jest(arguments: list[str], wanted: Wanted) -> list[str] | None:
    options, filters = _parted(_without(arguments, r"--(coverage|collectCoverage|passWithNoTests)(=|$)"), _JEST)
    files = [
        file for file in _script_tests(wanted) if not filters or any(p.removeprefix("./") in file for p in filters)
    ]
    return _with([*options, "--coverage=false", "--passWithNoTests=false", "--runTestsByPath"], files)


def _node(arguments: list[str], wanted: Wanted) -> list[str] | None:
    options, places = _parted(_without(arguments, r"--experimental-test-coverage|--test-coverage-\w+="), _NODE)
    return _with(options, _among(_script_tests(wanted), places))


def _mocha(arguments: list[str], wanted: Wanted) -> list[str] | None:
    options, places = _parted(arguments, _MOCHA)
    return _with(options, _among(wanted.like(_SCRIPT, _DECLARES_A_TEST), places))


def _go(arguments: list[str], wanted: Wanted) -> list[str] | None:
    if "-args" in arguments or "-C" in arguments:
        return None
    options, places = _parted(arguments, _GO)
    files = [file for file in wanted.like(r"_test\.go$") if not wanted.nearest(file, "go.mod")]
    folders = [posixpath.dirname(file) or "." for file in files if "testdata" not in file.split("/")]
    trees = [place.removesuffix("...") for place in places if place.endswith("/...")]
    single = [posixpath.normpath(place) for place in places or ["."]]
    folders = [folder for folder in folders if folder in single or (trees and _among([folder], trees))]
    return _with(options, [folder if folder == "." else f"./{folder}" for folder in folders])


def _cargo(arguments: list[str], wanted: Wanted) -> list[str] | None:
    end = arguments.index("--") if "--" in arguments else len(arguments)
    options = _without(arguments[:end], r"--(workspace|all|all-targets)$")
    if _without(options, r"-p|--(package|exclude|manifest-path|lib|bins?|tests?|doc|examples?)(=|$)") != options:
        return None
    packages, targets = [], []
    for file in wanted.like(r"\.rs$"):
        folder = wanted.nearest(file, "Cargo.toml")
        crate = wanted.under(folder or ".")
        if found := _cargo_targets(posixpath.relpath(file, folder or "."), crate):
            try:
                name = tomllib.loads(crate.read("Cargo.toml").decode())["package"]["name"]
            except (ValueError, LookupError):
                return None
            packages.append(f"-p {shlex.quote(name)}")
            targets += found
    if not packages:
        return None
    if "--doc" in targets and set(targets) != {"--doc"}:  # Cargo takes it with no other target
        targets = []
    return [*options, *dict.fromkeys(packages), *dict.fromkeys(targets), *arguments[end:]]


def _cargo_targets(file: str, crate: Wanted) -> list[str]:
    top, _, rest = file.partition("/")
    name = rest.partition("/")[0].removesuffix(".rs")
    if top == "tests" and (rest == f"{name}.rs" or crate.read(f"tests/{name}/main.rs")):
        return [f"--test {shlex.quote(name)}"]
    text, library = crate.read(file), crate.read("src/lib.rs") and name not in ("main", "bin")
    targets = []
    if re.search(rb"#\[[\w:]*test\b|#\[cfg\(test\)\]", text):
        if top != "src":
            return ["--tests"]
        if library:
            targets.append("--lib")
        if not library or (name != "lib" and crate.read("src/main.rs")):
            targets.append("--bins")
    if top == "src" and library and re.search(rb"//[/!] *```", text):
        targets.append("--doc")
    return targets


def _rspec(arguments: list[str], wanted: Wanted) -> list[str] | None:
    options, places = _parted(arguments, _RSPEC)
    return _with(options, _among(wanted.like(r"_spec\.rb$"), places))


def _rails(arguments: list[str], wanted: Wanted) -> list[str] | None:
    options, places = _parted(arguments, "-n -e -s --name --environment --seed --exclude")
    return _with(options, _among(wanted.like(r"_test\.rb$"), places))


def _rake(arguments: list[str], wanted: Wanted) -> list[str] | None:
    files = wanted.like(r"(^|/)(test_(?!helper\.)[^/]*|[^/]*_test)\.rb$")
    if not files or set("".join(files)) & set("[]{},*?\\"):  # TEST is one glob
        return None
    return [*_without(arguments, "TEST="), shlex.quote(f"TEST={{{','.join(files)}}}")]


def _mvn(arguments: list[str], wanted: Wanted) -> list[str] | None:
    classes = _classes(wanted, r"(Test\w*|\w*(Tests?|TestCase))")
    if not classes or not {"test", "verify"} & set(arguments) or _without(arguments, "-Dtest=") != arguments:
        return None
    # Other modules have none of these classes.
    lenient = ["-Dsurefire.failIfNoSpecifiedTests=false", "-DfailIfNoTests=false", "-Djacoco.skip"]
    return [*arguments, shlex.quote(f"-Dtest={','.join(classes)}"), *lenient]


def _gradle(arguments: list[str], wanted: Wanted) -> list[str] | None:
    classes = _classes(wanted, r"\w+")
    if not classes or "test" not in arguments or "--tests" in arguments or "-x" in arguments:
        return None
    # Gradle fails a project in which a filter matches nothing, so each is given only its own classes.
    tasks: dict[str, list[str]] = {}
    for name, file in classes.items():
        project = f"/{file}".partition("/src/test/")[0].replace("/", ":")
        tasks.setdefault(f"{project}:test", []).extend(["--tests", name])
    at = arguments.index("test")
    chosen = [shlex.quote(word) for task, filters in tasks.items() for word in (task, *filters)]
    return [*arguments[:at], *chosen, *arguments[at + 1 :]]


def _classes(wanted: Wanted, name: str) -> dict[str, str]:
    """The file of each test class, by the class's full name."""
    classes = {}
    for file in wanted.like(
        rf"(^|/)src/test/(.*/)?{name}\.(java|kt|groovy|scala)$", rb"@[\w.]*Test|extends \w*(Test|Spec)"
    ):
        package = re.search(r"(?m)^package ([\w.]+)", wanted.read(file).decode(errors="replace"))
        stem = posixpath.splitext(posixpath.basename(file))[0]
        classes[f"{package[1]}.{stem}" if package else stem] = file
    return classes


def _script_tests(wanted: Wanted) -> list[str]:
    return [*wanted.like(_NAMED_A_TEST), *wanted.like(_SCRIPT, _DECLARES_A_TEST)]


def _parted(arguments: list[str], valued: str) -> tuple[list[str], list[str]]:
    """The options as typed, and the other words without their quotes."""
    options: list[str] = []
    places = []
    for before, word in pairwise(["", *arguments]):
        if unquoted(word).startswith("-") or before in valued.split():
            options.append(word)
        else:
            places.append(unquoted(word))
    return _without(options, "--$"), places


def _values(options: list[str], *names: str) -> list[str]:
    words = [part for option in options for part in unquoted(option).split("=", 1)]
    return [value for name, value in pairwise(words) if name in names]


def _without(arguments: list[str], pattern: str) -> list[str]:
    return [word for word in arguments if not re.match(pattern, unquoted(word))]


def _among(files: list[str], places: list[str]) -> list[str]:
    """Keep the files that the check's own paths take in: a test that the check never runs is no evidence."""
    globs = [re.sub(r"\*\*/|\{.*?\}", "*", posixpath.normpath(place)) for place in places]
    if not globs or "." in globs:
        return files
    return [file for file in files if any(fnmatchcase(file, g) or fnmatchcase(file, f"{g}/*") for g in globs)]


def _with(options: list[str], paths: Iterable[str]) -> list[str] | None:
    quoted = [shlex.quote(f"./{path}" if path[0] in "-@" else path) for path in dict.fromkeys(paths)]
    return [*options, *quoted] if quoted else None


NARROWERS: dict[str, Callable[[list[str], Wanted], list[str] | None]] = {
    "pytest": _pytest,
    "unittest": _unittest,
    "django": _django,
    "bun": _bun,
    "vitest": _vitest,
    "jest": _jest,
    "node": _node,
    "mocha": _mocha,
    "go": _go,
    "cargo": _cargo,
    "rspec": _rspec,
    "rails": _rails,
    "rake": _rake,
    "mvn": _mvn,
    "gradle": _gradle,
}
