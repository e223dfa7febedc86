"""Orders and reports as commits: the value and its files are the tree, and the commits that it names are parents."""

import os
import re
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from treadle import patterns
from treadle.errors import TreadleError
from treadle.git.command import literally
from treadle.git.objects import FOLDER, Item, Objects
from treadle.git.repo import Repo
from treadle.model.attempt import Order
from treadle.model.loop import Loop
from treadle.remote.messages import Report
from treadle.sources import open_source
from treadle.sources.file import TaskFile
from treadle.sources.located import Located, stamp_of
from treadle.workspace.copies import untracked_among
from treadle.workspace.pool import WorkspacePool

_ORDER, _DOCUMENTS = "order.json", "documents"
_REPORT, _LOGS = "report.json", "logs"
_PLAIN_NAME = re.compile(r"\w[\w.-]*")
T = TypeVar("T")


def outgoing(root: Path, order: Order) -> Order:
    """The order as a worker gets it: with no address that may hold a secret, and nothing that needs this checkout."""
    loop = order.loop
    withheld = tuple(f"${{{name}}}" for name in loop.secret_names)  # a worker keeps these from its agents too
    loop = replace(loop, tasks=_named_in_full(root, loop), notify=withheld, ping=None, executor=None, hidden_check=())
    return replace(order, loop=loop, task=replace(order.task, hidden_check=()))


def _named_in_full(root: Path, loop: Loop) -> str | dict[str, object] | None:
    """Make a loop's paths unambiguous.

    A path means different things by what is there, and the worker's checkout may lack it.
    """
    if not isinstance(loop.tasks, str):
        return loop.tasks
    at, source = Located.of(root, loop.tasks), open_source(root, loop)
    if not at.inside:
        return None
    return next(iter(source.files()), None) if isinstance(source, TaskFile) else f"{at.name}/"


class Packer:
    """Packs orders, with the task files and specifications that git does not have."""

    def __init__(self, pool: WorkspacePool) -> None:
        self._pool = pool
        self._objects = pool.repo.objects
        self._source = open_source(pool.repo.root, pool.loop)
        self._empty = pool.repo.git.text("mktree")
        self._packed: tuple[dict[str, str], Item | None] = {}, None

    def pack(self, order: Order) -> str:
        objects = self._objects
        value = objects.write(msgspec.json.encode(outgoing(self._pool.repo.root, order)))
        tree = objects.edit(self._empty, {_ORDER: value, _DOCUMENTS: self._documents()})
        return objects.scratch_commit(tree, *dict.fromkeys((order.base, order.start)), message=f"Order {order.id}")

    def _documents(self) -> Item | None:
        root, mask, objects = self._pool.repo.root, self._pool.mask, self._objects
        stamps = {path: stamp_of(root / path) for path in self._wanted()}
        if stamps != self._packed[0]:
            files = {path: objects.write(mask.data((root / path).read_bytes())) for path in stamps}
            self._packed = stamps, Item(FOLDER, objects.edit(self._empty, files)) if files else None
        return self._packed[1]

    def _wanted(self) -> list[str]:
        """Choose the untracked files to send.

        Never what `copy` names or a link leads to, nor an ignored file unless it is a task file or Markdown.
        """
        repo, private = self._pool.repo, patterns.under(self._pool.copy)
        documents = self._source.documents()
        if not (untracked := untracked_among(repo, documents)):
            return []
        shared = set(repo.git.records("ls-files", "-z", "--others", "--exclude-standard", "--", *literally(documents)))
        return [
            path
            for path in untracked
            if (path in shared or path.endswith(".md") or self._source.owns(path))
            and not private(path)
            and (repo.root / path).is_file()
            and not (repo.root / path).is_symlink()
        ]


def unpack_order(objects: Objects, commit: str) -> tuple[Order, dict[str, Item]]:
    """The order, and its documents by their paths in the repository."""
    files = objects.files(commit)
    return _value(objects, files, _ORDER, Order), _under(files, _DOCUMENTS)


def pack_report(repo: Repo, report: Report, logs: Path, after: str) -> str:
    objects, snapshot, verdict = repo.objects, report.outcome.work.snapshot, report.outcome.verdict
    files = {f"{_LOGS}/{file.name}": objects.write(file.read_bytes()) for file in logs.glob("*") if file.is_file()}
    tree = objects.edit(repo.git.text("mktree"), {**files, _REPORT: objects.write(msgspec.json.encode(report))})
    parents = [after, *([snapshot.commit] if snapshot else [])]
    if verdict and verdict.tree:
        parents.append(objects.scratch_commit(verdict.tree, verdict.base, message="The tree that was checked"))
    return objects.scratch_commit(tree, *parents, message="Report")


def unpack_report(objects: Objects, commit: str, logs: Path) -> Report:
    files = objects.files(commit)
    report = _value(objects, files, _REPORT, Report)
    logs.mkdir(parents=True, exist_ok=True)
    for name, item in _under(files, _LOGS).items():
        if _PLAIN_NAME.fullmatch(name):
            (logs / name).write_bytes(objects.read(item))
    return report


def _under(files: dict[str, Item], folder: str) -> dict[str, Item]:
    inside = {path.partition("/")[2]: item for path, item in files.items() if path.startswith(f"{folder}/")}
    return {path: item for path, item in inside.items() if item.is_file and os.pardir not in path.split("/")}


def _value(objects: Objects, files: dict[str, Item], name: str, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(objects.read(files.get(name)), type=kind)
    except msgspec.DecodeError as error:
        fix = "install the same version of Treadle on every machine"
        raise TreadleError(f"the {name} on the remote cannot be read: {error}", fix) from None
