"""Finished tasks whose id is listed again under another title."""

from collections.abc import Mapping, Sequence

from treadle.ledger import Ledger
from treadle.ledger.listing import Known
from treadle.model.task import STATES, Entry, History, TaskRecord


class Retitled:
    """An id such as T001 comes again in the next plan, and "C++" and "C#" make one slug. But a task that has not been
    ticked may only have been reworded. Make this before the listing is replaced, and `settle` it after.
    """

    def __init__(self, ledger: Ledger, entries: Sequence[Entry], known: Mapping[str, Known]) -> None:
        self.warnings: list[str] = []
        self._ledger = ledger
        self._reused: list[str] = []
        self._displaced: dict[str, TaskRecord] = {}  # by the id that each has now
        finished = [
            (entry, was)
            for entry in entries
            if entry.state == "pending" and entry.task.file and (was := known.get(entry.task.id))
            if was.state in ("done", "skipped")
        ]
        titles = ledger.tasks.listing.titles() if finished else {}
        arrived = {e.task.title: e.task.id for e in entries if finished and titles.get(e.task.id) != e.task.title}
        for entry, was in finished:
            task = entry.task
            if titles[task.id] == task.title:
                continue
            record, heir = ledger.tasks[task.id], arrived.get(titles[task.id])
            if heir and not (heir in known and known[heir].state == "running"):
                self._displaced[heir] = record
            if heir or was.listed_as in ("done", "skipped") or was.gone or record.task.file != task.file:
                self._reused.append(task.id)
            else:
                self.warnings.append(
                    f"{task.file}:{entry.line}: `{task.id}` is {was.state} under another title, and stays so. "
                    f"If it is new work, run `treadle retry {task.id}`"
                )

    def settle(self) -> set[str]:
        """Returns the ids that now name other work."""
        tasks = self._ledger.tasks
        for task in self._reused:
            tasks.move(
                task, STATES, "pending", ("reopened", "its id now names other work"), history=History(), attempts=0
            )
        for task, record in self._displaced.items():
            tasks.move(
                task,
                STATES,
                record.state,
                ("renamed", f"it was `{record.task.id}`"),
                history=record.history,
                attempts=record.attempts,
                done_by="branch" if record.state == "done" else None,
                commit=record.commit,
                unmerged=record.commit is not None,
                proof=record.proof,
            )
        return {*self._reused, *self._displaced}
