"""Trying a few tests alone, which says in seconds what their suite would say in minutes."""

import posixpath
import re
from collections.abc import Sequence

from treadle import patterns
from treadle.gates.checks import Checker
from treadle.git.objects import Objects
from treadle.git.repo import Repo
from treadle.model.attempt import CheckRun, Order, Stage
from treadle.suites import compare, layouts
from treadle.suites.narrow import narrowed

_MOST_NAMES, _MOST_FILES = 3, 5


def narrowed_to(objects: Objects, tree: str, command: str, files: Sequence[str]) -> str | None:
    """Cut a check down to the tests in these files. None where its runner does not allow that."""
    return narrowed(command, files, lambda path: objects.content(objects.item(tree, path))) if files else None


def fails_alone(order: Order, checker: Checker, commit: str, before: CheckRun, names: Sequence[str]) -> CheckRun | None:
    """Find a run in which some of these tests fail through the work's fault. None leaves it to the whole suite.

    `before` is that suite on the base. An old test must pass alone there, and then fail a second time.
    """
    repo, old = checker.slot.pool.repo, before.tests or {}
    names = [name for name in names if old.get(name, "passed") == "passed"]
    files = _files_with(repo, commit, names[:_MOST_NAMES]) if names and old else []
    if not (command := narrowed_to(repo.objects, commit, before.command, files)):
        return None
    run = checker.run_afresh(commit, [command], Stage.ALONE)[0]
    failing = set(names).intersection(compare.failing(run.tests))
    if not failing or failing - old.keys():
        return run if failing else None
    on_base = narrowed_to(repo.objects, order.base, before.command, files)
    sound = (checker.run_afresh(order.base, [on_base], Stage.BASE)[0].tests if on_base else None) or {}
    if not (failing := {name for name in failing if sound.get(name) == "passed"}):
        return None
    run = checker.run_afresh(commit, [command], Stage.ALONE)[0]
    return run if failing.intersection(compare.failing(run.tests)) else None


def files_naming(repo: Repo, commit: str, words: Sequence[str]) -> list[str]:
    """The files of tests or their harness that hold one of these words."""
    found = repo.git.maybe("grep", "-zlIwF", *(f"-e{word}" for word in words), commit, "--") or ""
    paths = (path.removeprefix(f"{commit}:") for path in found.split("\0")[:-1])
    return [path for path in paths if patterns.matcher(layouts.TESTS)(path) or patterns.matcher(layouts.HARNESS)(path)]


def stem_of(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]


def _title_of(name: str) -> str:
    """A test's name as its file may have it: without its groups, and without its subtest."""
    return compare.own_name(name).rpartition(" > ")[2].rpartition("::")[2].partition("/")[0].strip()


def _files_with(repo: Repo, commit: str, names: Sequence[str]) -> list[str]:
    """Guess the files of these tests.

    Runners name tests in their own ways. A wrong guess runs none of them, and so shows nothing.
    """
    titles = [_title_of(name) for name in names]
    titles = [title for title in titles if title and title.isprintable()]
    files = files_naming(repo, commit, titles) if titles else []
    groups = {word for name in names for word in re.split(r"[^\w-]", name.partition("::")[0])}
    files = [file for file in files if stem_of(file) in groups] or files
    return files if len(files) <= _MOST_FILES else []
