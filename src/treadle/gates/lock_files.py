"""Gate: no second kind of lock file. Also, which rewrites of a lock file belong to the work."""

import posixpath
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from treadle import patterns
from treadle.gates.candidate import Candidate
from treadle.gates.rulings import Refusal, Ruling
from treadle.git.objects import Change, Objects
from treadle.model.attempt import Order
from treadle.workspace.setup import is_manifest

# In each group, the package managers that stand in for one another, by their lock files.
_RIVALS = (
    {
        **dict.fromkeys(("package-lock.json", "npm-shrinkwrap.json"), "npm"),
        **dict.fromkeys(("bun.lock", "bun.lockb"), "bun"),
        "yarn.lock": "yarn",
        "pnpm-lock.yaml": "pnpm",
    },
    {"uv.lock": "uv", "poetry.lock": "poetry", "pdm.lock": "pdm", "Pipfile.lock": "pipenv"},
)
_MANIFESTS = ("package.json", "pyproject.toml", "Pipfile")
_WORKSPACES = (
    ("package.json", b'"workspaces"'),
    ("pnpm-workspace.yaml", b"packages"),
    ("pyproject.toml", b"[tool.uv.workspace]"),
)
_OTHERS = ("go.sum", "go.work.sum", "packages.lock.json", "gradle.lockfile", "Package.resolved", ".terraform.lock.hcl")


def judge(candidate: Candidate) -> Ruling:
    for path, old, new in () if candidate.approved else candidate.changes:
        if new and not old and not candidate.order.is_exempt(path):
            for rival, manager in _rivals_of(path):
                if _governs(candidate, rival, posixpath.dirname(path)):
                    detail = f"{path} is a second kind of lock file, beside {rival}. Delete it, and use {manager}"
                    return Refusal("unfit", detail)
    return None


def is_lock_file(path: str) -> bool:
    name = posixpath.basename(path)
    return name.endswith(".lock") or name in _OTHERS or any(name in group for group in _RIVALS)


def is_stray_rewrite(objects: Objects, rewrite: Change, work: Sequence[Change]) -> bool:
    """Whether a check has rewritten a lock file for reasons of this machine's, such as its mirror or its version.

    Where the work changes dependencies, the lock file may follow, so long as it keeps its registries.
    """
    if not is_lock_file(rewrite.path):
        return False
    folder = PurePosixPath(rewrite.path).parent
    manifests = (change.path for change in work if is_manifest(change.path) or is_lock_file(change.path))
    if not any(PurePosixPath(path).is_relative_to(folder) for path in manifests):
        return True
    was, now = _hosts_in(objects.content(rewrite.old)), _hosts_in(objects.content(rewrite.new))
    return bool(was and now - was and was - now)


def without_stray_rewrites(objects: Objects, order: Order, tree: str) -> str:
    """Put back the lock files outside the scope that were only rewritten as the agent ran the project's tools."""
    if not order.scope:
        return tree
    changes = objects.changes(order.base, tree)
    work = [change for change in changes if not is_lock_file(change.path)]
    outside = (change for change in changes if not patterns.matcher(order.scope)(change.path))
    stray = (change for change in outside if change.old and change.new and is_stray_rewrite(objects, change, work))
    return objects.edit(tree, {change.path: change.old for change in stray}) if work else tree


def _governs(candidate: Candidate, lock_file: str, folder: str) -> bool:
    """Whether the project has and keeps this lock file, and it covers the folder, which is no project apart."""
    objects, tree, root = candidate.objects, candidate.tree, posixpath.dirname(lock_file)
    if not (objects.item(candidate.order.base, lock_file) and objects.item(tree, lock_file)):
        return False
    if folder == root or not any(objects.item(tree, posixpath.join(folder, name)) for name in _MANIFESTS):
        return True
    settings = ((objects.content(objects.item(tree, posixpath.join(root, name))), sign) for name, sign in _WORKSPACES)
    return any(sign in content for content, sign in settings)


def _rivals_of(path: str) -> Iterator[tuple[str, str]]:
    """Where another manager's lock file would govern this one's folder, and that manager's name."""
    file = PurePosixPath(path)
    for group in (group for group in _RIVALS if file.name in group):
        for folder in file.parents:
            yield from ((str(folder / name), manager) for name, manager in group.items() if manager != group[file.name])


def _hosts_in(lock_file: bytes) -> set[bytes]:
    return {rest.partition(b"/")[0].partition(b'"')[0] for rest in lock_file.split(b"://")[1:]}
