"""The files of the verifier's objections: taking them from its copy, and keeping them in the worker's."""

import posixpath
from pathlib import Path

from msgspec.structs import replace

from treadle import patterns
from treadle.git.objects import Item, Objects
from treadle.model.attempt import Order, Result, Snapshot
from treadle.model.verification import Objection
from treadle.suites import layouts
from treadle.workspace.tree import snapshot_of

MOST_OBJECTIONS = 5
LARGEST_TEST = 50_000  # bytes


def with_paths_in_repository(result: Result, folder: Path) -> Result:
    """Agents often name a file by its full path in their workspace, or add the name of the test in it."""

    def placed(objection: Objection) -> Objection:
        path = objection.test.strip().partition("::")[0].removeprefix(f"{folder}/")
        return replace(objection, test=posixpath.normpath(path) if path else "")

    return replace(result, objections=tuple(map(placed, result.objections)))


def take_tests(objects: Objects, order: Order, result: Result | None, folder: Path) -> Snapshot:
    """Record the work with the objections' tests. Whatever else the verifier has done in its copy is thrown away."""
    files: dict[str, Item | None] = {}
    paths = dict.fromkeys(objection.test for objection in result.objections) if result else {}
    for path in list(paths)[:MOST_OBJECTIONS]:
        file = folder / path
        if not fault_of_path(objects, order, path) and _is_small_plain_file(file, folder):
            files[path] = objects.write(file.read_bytes(), "100755" if file.stat().st_mode & 0o100 else "100644")
    return snapshot_of(objects, order, objects.edit(order.start, files), ())


def fault_of_path(objects: Objects, order: Order, path: str) -> str:
    """Say why no objection can have its test at this path, or nothing. It completes the sentence "its test ..."."""
    if not path:
        return "is not named"
    *folders, _ = names = path.split("/")
    if not path.isprintable() or {"", ".", "..", ".git", ".treadle"} & {name.lower() for name in names}:
        return "lies outside the project's files"
    parents = (objects.item(order.start, "/".join(folders[: depth + 1])) for depth in range(len(folders)))
    if any(parent and not parent.is_folder for parent in parents):
        return "lies outside the project's files"
    if objects.item(order.start, path) or objects.item(order.base, path):
        return "is not a new file"
    if not patterns.matcher(layouts.TESTS)(path) or patterns.matcher(layouts.HARNESS)(path):
        return "is not named or placed as tests are"
    if any(patterns.matcher(globs)(path) for globs in (layouts.SETTINGS, order.loop.protect, order.task.forbid)):
        return "lies where this task may change nothing"
    return ""


def with_standing_tests(objects: Objects, order: Order, snapshot: Snapshot) -> Snapshot:
    """Put back each objection's test that the worker has changed or dropped."""
    tree = objects.edit(snapshot.tree, {one.test: Item(one.mode, one.blob) for one in order.objections})
    return (
        snapshot if tree == snapshot.tree else snapshot_of(objects, order, tree, snapshot.forbidden, snapshot.ignored)
    )


def _is_small_plain_file(file: Path, folder: Path) -> bool:
    """A link could lead to any file that Treadle can read, and that the verifier cannot."""
    try:
        is_no_link = file.resolve(strict=True) == folder.resolve() / file.relative_to(folder)
        return is_no_link and file.is_file() and file.stat().st_size <= LARGEST_TEST
    except (OSError, RuntimeError):  # it is missing, or its links form a ring
        return False
