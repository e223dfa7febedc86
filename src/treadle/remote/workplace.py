"""Where a worker's attempts run. Its clone may also be the coordinator's, so it keeps to folders of its own."""

from collections.abc import Callable, Mapping
from pathlib import Path

from treadle.git.objects import Item
from treadle.git.repo import Repo
from treadle.model.attempt import Order, Snapshot
from treadle.workspace.copies import copy_in
from treadle.workspace.pool import WorkspacePool
from treadle.workspace.slot import Slot
from treadle.workspace.tree import snapshot_of


def logs_of(repo: Repo) -> Path:
    return repo.state / "worker"


class WorkerPool(WorkspacePool):
    """Its `copy` files and their secrets are the worker's own."""

    @property
    def slots(self) -> Path:
        return super().slots.with_name(f"{self.loop.name}@worker")

    def attempt_folder(self, attempt: str) -> Path:
        return logs_of(self.repo) / attempt


class SlotWithDocuments:
    """A slot, with the documents that came with the order."""

    def __init__(self, slot: Slot, documents: Mapping[str, Item]) -> None:
        self.folder = slot.folder
        self.result_file = slot.result_file
        self.is_prepared_for = slot.is_prepared_for
        self.release = slot.release
        self.environment = slot.environment
        self.sandbox_arguments = slot.sandbox_arguments
        self._slot = slot
        self._objects = slot.pool.repo.objects
        self._documents = documents

    def prepare(self, order: Order, halt: Callable[[], bool]) -> None:
        self._slot.prepare(order, halt)
        self._slot.release()  # if this worker dies, another does the task, and nobody comes back for the slot
        tracked = self._objects.files(order.start) if self._documents else {}
        self._documents = {path: item for path, item in self._documents.items() if path not in tracked}
        unpacked = self._slot.pool.attempt_folder(order.id) / "documents"
        for path, item in self._documents.items():
            (unpacked / path).parent.mkdir(parents=True, exist_ok=True)
            (unpacked / path).write_bytes(self._objects.read(item))
        copy_in(unpacked, list(self._documents), self.folder)

    def snapshot(self, order: Order) -> Snapshot:
        snapshot = self._slot.snapshot(order)
        if not self._documents:
            return snapshot
        tree = self._objects.edit(snapshot.tree, dict.fromkeys(self._documents))
        return snapshot_of(self._objects, order, tree, snapshot.forbidden)
