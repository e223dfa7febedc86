"""Breaking the project's tests on purpose, to see that its checks can fail at all."""

import posixpath
from collections.abc import Sequence
from typing import NamedTuple

from treadle import patterns
from treadle.gates.checks import Checker
from treadle.git.objects import Item
from treadle.git.repo import Repo
from treadle.model.attempt import CheckRun, Stage
from treadle.shell.commands import commands_in
from treadle.shell.launchers import launch_of, name_of
from treadle.shell.readers import READERS, TEST_RUNNERS
from treadle.shell.steps import steps_of
from treadle.suites import compare, layouts
from treadle.suites.narrow import only_lints

_MARK = "Treadle broke this test on purpose"
# What makes a file of tests fail. Where the language allows, it is well-formed, or a linter might fail in their place.
_ENDINGS = {
    ".py": f'\n\nraise RuntimeError("{_MARK}")\n',
    **dict.fromkeys((".js", ".jsx", ".cjs", ".mjs", ".ts", ".tsx", ".cts", ".mts"), f'\nthrow new Error("{_MARK}");\n'),
    ".rb": f'\nraise "{_MARK}"\n',
    ".go": f'\nfunc init() {{\n\tpanic("{_MARK}")\n}}\n',
    ".rs": f'\n#[test]\nfn treadle_canary() {{\n    panic!("{_MARK}");\n}}\n',
    ".bats": f'\n@test "{_MARK}" {{\n  false\n}}\n',
    ".exs": f'\nraise "{_MARK}"\n',
    **dict.fromkeys(
        (".java", ".kt", ".scala", ".groovy", ".cs", ".swift", ".dart", ".c", ".cc", ".cpp", ".php", ".lua", ".t"),
        f"\n) {_MARK}\n",
    ),
}
_SHELL = (".sh", ".bash")
_INSIDE_SOURCE = {"*.rs": r"^[[:space:]]*#\[([a-z_]+::)?test\]", "*.py": r"^[[:space:]]*>>> "}
_CONTAINERS = {"docker", "docker-compose", "podman", "podman-compose", "kubectl", "ssh", "vagrant", "ddev", "sail"}
_CACHES = {"turbo", "nx", "bazel", "gradle", "gradlew", "--testmon", "--lf", "--onlyChanged", "--changed"}


class Blindness(NamedTuple):
    """A check that passes although the tests are broken."""

    command: str
    cause: str
    fix: str

    @property
    def message(self) -> str:
        return f"`{self.command}` passes even with the project's tests broken: {self.cause}"


def find_blind_check(checker: Checker, base: str, on_base: Sequence[CheckRun], *, needs_one: bool) -> Blindness | None:
    """Break every test of the base, and run the checks that passed there.

    A check that meets a broken test must fail. `needs_one`: nothing else judges the work, so some check must meet one.
    """
    repo = checker.slot.pool.repo
    # A report with no test in it has been explained already: the project has none yet.
    green = [run for run in on_base if run.passed and run.tests != {} and may_run_tests(run.command)]
    if needs_one and all(only_lints(run.command) for run in on_base):
        green = [run for run in on_base if run.passed]
    if not green or not (broken := _broken_tests(repo, base)):
        return None
    commit = repo.objects.scratch_commit(repo.objects.edit(base, broken), base)
    runs = checker.run(commit, [run.command for run in green], Stage.BROKEN_TESTS)
    if any(run.setup for run in runs):
        return None
    blind = [(before, run) for before, run in zip(green, runs, strict=True) if not _notices(before, run)]
    for before, run in blind:
        if _MARK in run.output or run.totals < before.totals:
            return _explained(run.command, has_met_them=True)
    if len(blind) < len(green) or not all(run.passed for run in on_base):
        return None
    likeliest = max(runs, key=lambda run: (bool(run.tests), bool(_words_in(run.command) & _CONTAINERS), run.totals))
    if needs_one or likeliest.tests or _words_in(likeliest.command) & _CONTAINERS:
        return _explained(likeliest.command, has_met_them=False)
    return None


def with_failure(path: str, content: bytes) -> bytes | None:
    """A file of tests, changed so that it fails. None where its language is not known."""
    suffix = posixpath.splitext(path)[1]
    if suffix in _SHELL:
        first_line = content.partition(b"\n")[0] if content.startswith(b"#!") else b""
        return b"%s\necho '%s' >&2\nexit 1\n" % (first_line, _MARK.encode())
    return content + _ENDINGS[suffix].encode() if suffix in _ENDINGS else None


def may_run_tests(check: str) -> bool:
    """Whether a check may run tests. Not if each of its programs is known to run none, as `ruff` is."""
    commands = commands_in(check)
    if commands is None:
        return True
    for words, _ in commands:
        launch = launch_of(words)
        is_named = launch.kind in ("program", "module") and launch.is_certain
        if not is_named or name_of(words[launch.places[-1]]) not in READERS - TEST_RUNNERS:
            return True
    return False


def _broken_tests(repo: Repo, base: str) -> dict[str, Item | None]:
    objects = repo.objects
    is_test, is_harness = patterns.matcher(layouts.TESTS), patterns.matcher(layouts.HARNESS)
    inline = {path for files, mark in _INSIDE_SOURCE.items() for path in _files_holding(repo, base, files, mark)}
    files = {path: item for path, item in objects.files(base).items() if item.is_file}
    tests = [path for path in files if is_test(path) and not is_harness(path)]
    broken: dict[str, Item | None] = {}
    for path in {*tests, *inline}.intersection(files):
        if content := with_failure(path, objects.read(files[path])):
            broken[path] = objects.write(content, files[path].mode)
    return broken


def _files_holding(repo: Repo, commit: str, files: str, mark: str) -> list[str]:
    found = repo.git.maybe("grep", "-lzE", mark, commit, "--", files) or ""
    return [path.removeprefix(f"{commit}:") for path in found.split("\0")[:-1]]


def _notices(before: CheckRun, run: CheckRun) -> bool:
    """Whether it fails, or, where it gives each test's result, reports a failure. Some leave the verdict to that."""
    return not run.passed or bool(before.tests and compare.worse(before.tests, run.tests))


def _words_in(command: str) -> set[str]:
    return {name_of(word) for found in commands_in(command) or () for word in found.words}


def _explained(command: str, *, has_met_them: bool) -> Blindness:
    words = _words_in(command)
    joints = [step.joint for step in steps_of(command)]
    if not has_met_them and words & _CONTAINERS:
        cause = "it seems to test your checkout, as a running container mounts it, and not the workspace"
        return Blindness(command, cause, "start a container for each run, as `docker compose run --rm` does")
    if not has_met_them and words & _CACHES:
        return Blindness(command, "it seems to answer from a cache", "turn the cache off for this command")
    if "|" in joints:
        cause = "a pipe has only the exit code of its last command"
        return Blindness(command, cause, "take the pipe out. Treadle shortens long output by itself")
    if has_met_them or "||" in joints:
        cause = "the tests' exit code is lost on the way, as after a pipe, `;` or `|| true`"
        return Blindness(command, cause, "let the command, and any script that it runs, exit as the tests do")
    cause = "it runs none of them, or runs other files, as a container that mounts your checkout or a cache does"
    if only_lints(command):
        cause = "it is a linter, so no test could prove a task"
    return Blindness(command, cause, "give `check` a command that runs the tests in the folder where it starts")
