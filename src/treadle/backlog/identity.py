"""Which of the tasks that a file lists now are which of those that the ledger has.

An id cannot say: one made from a title changes with a typo, and T001 begins every plan.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from pathlib import Path

from treadle.backlog.typos import is_typo_of
from treadle.ledger.identities import Identity
from treadle.model.task import Entry
from treadle.sources.base import is_handed_out_for
from treadle.text import MAX_FILE_BYTES, slug, tail_of

_MOST_COMPARISONS = 250_000


def matched(entries: Sequence[Entry], rows: Sequence[Identity], tag: str, root: Path) -> dict[str, Identity]:
    """Give the row of each entry that has one, by the entry's id."""
    matching = _Matching(entries, [row for row in rows if row.tag in (tag, None)])
    matching.by_title(gone=False)
    matching.by_title(gone=True)
    matching.by_typo()
    matching.by_id()
    matching.across_files(root)
    return matching.pairs


def is_reworded(entry: Entry, row: Identity) -> bool:
    return entry.task.title != row.title and not is_typo_of(entry.task.title, row.title)


class _Matching:
    def __init__(self, entries: Sequence[Entry], rows: Sequence[Identity]) -> None:
        self.pairs: dict[str, Identity] = {}
        self._entries = {entry.task.id: entry for entry in entries}  # those that have no row yet
        self._rows = {row.id: row for row in rows}  # and no entry
        self._all_entries, self._all_rows = entries, rows
        self._listed_ids = set(self._entries)
        self._known_ids = {row.id for row in rows if not row.gone}

    def by_title(self, *, gone: bool) -> None:
        namesakes: dict[tuple[str, str], tuple[list[Entry], list[Identity]]] = defaultdict(lambda: ([], []))
        for entry in self._entries.values():
            namesakes[entry.task.file, entry.task.title][0].append(entry)
        for row in self._rows.values():
            if row.gone == gone and (row.file, row.title) in namesakes:
                namesakes[row.file, row.title][1].append(row)
        for entries, rows in namesakes.values():
            if len(entries) == len(rows) == 1 and entries[0].task.id == rows[0].id:
                self._pair(entries[0], rows[0])
            elif rows:
                self._among_namesakes(entries, rows)

    def _among_namesakes(self, entries: list[Entry], rows: list[Identity]) -> None:
        """Pair tasks that share a title by whatever tells them apart, and failing that in their order."""
        written = [entry for entry in entries if not _is_made_up(entry.task.id, entry.task.title)]
        self._pair_by(written, rows, lambda entry: entry.task.id, lambda row: row.written_id)
        for by_section, by_terms in ((True, True), (False, True), (True, False), (False, False)):
            # With as many as before, a tick is one that was made, and no sign of which is which.
            # An open box never is, since a task's tick may wait on the loop's branch.
            if len(entries) != len(rows):
                ticked, done = [e for e in entries if e.state == "done"], [row for row in rows if row.state == "done"]
                self._pair_alike(ticked, done, by_section, by_terms)
            self._pair_alike(entries, rows, by_section, by_terms)

    def _pair_alike(self, entries: list[Entry], rows: list[Identity], by_section: bool, by_terms: bool) -> None:
        self._pair_by(
            entries,
            rows,
            lambda entry: (by_section and entry.section, by_terms and (entry.task.body, entry.task.check)),
            lambda row: (by_section and row.section, by_terms and (row.body, row.check)),
        )

    def by_typo(self) -> None:
        entries = [entry for entry in self._entries.values() if _is_made_up(entry.task.id, entry.task.title)]
        rows = [row for row in self._rows.values() if not row.gone and _is_made_up(row.id, row.title)]
        for entry in entries if len(entries) * len(rows) <= _MOST_COMPARISONS else ():
            for row in rows:
                in_place = row.file == entry.task.file and row.section in (entry.section, None)
                if in_place and row.id in self._rows and is_typo_of(entry.task.title, row.title):
                    self._pair(entry, row)
                    break

    def by_id(self) -> None:
        """Pair what is left by id. A finished task's id names other work once its file has ticked it or dropped it."""
        for entry in list(self._entries.values()):
            row = self._rows.get(entry.task.id)
            if not row or row.file not in (entry.task.file, ""):
                continue
            is_closed = entry.state == "pending" and row.listed_as in ("done", "skipped")
            if not (is_reworded(entry, row) and (row.gone or is_closed or _is_made_up(row.id, row.title))):
                self._pair(entry, row)

    def across_files(self, root: Path) -> None:
        """Pair tasks that have moved to another file.

        A task has moved if its file has lost it, and most of its neighbours are still to be found.
        """
        rows = [row for row in self._rows.values() if not row.gone]
        if not rows or not self._entries:
            return
        titles = {entry.task.title for entry in self._all_entries}
        text_in = cache(lambda file: tail_of(root / file, MAX_FILE_BYTES))
        in_file: dict[str, list[str]] = defaultdict(list)
        for row in (row for row in self._all_rows if not row.gone):
            in_file[row.file].append(row.title)

        @cache
        def lives_on(file: str) -> bool:
            return sum(title in titles or title in text_in(file) for title in in_file[file]) * 2 > len(in_file[file])

        def key(title: str, body: str, file: str) -> Hashable:
            return title, body.replace(f"{os.path.dirname(file)}/", "")  # a body may name the documents beside it

        self._pair_by(
            list(self._entries.values()),
            [row for row in rows if row.title in titles and row.title not in text_in(row.file) and lives_on(row.file)],
            lambda entry: key(entry.task.title, entry.task.body, entry.task.file),
            lambda row: key(row.title, row.body, row.file),
        )

    def _pair_by(
        self,
        entries: Sequence[Entry],
        rows: Sequence[Identity],
        of_entry: Callable[[Entry], Hashable],
        of_row: Callable[[Identity], Hashable],
    ) -> None:
        free: dict[Hashable, list[Identity]] = defaultdict(list)
        for row in reversed(rows):
            if row.id in self._rows:
                free[of_row(row)].append(row)
        for entry in entries:
            alike = free.get(of_entry(entry)) if entry.task.id in self._entries else None
            if alike and self._may_be_one(entry, alike[-1]):
                self._pair(entry, alike.pop())

    def _may_be_one(self, entry: Entry, row: Identity) -> bool:
        """Tell whether these may be the same task.

        Two ids that a person wrote name two tasks, unless the list was renumbered or a file renamed.
        """
        task = entry.task
        if task.id == row.written_id or _is_made_up(task.id, task.title) or _is_made_up(row.written_id, row.title):
            return True
        renumbered = not row.gone and (row.id in self._listed_ids or task.id in self._known_ids)
        return renumbered or task.file != row.file

    def _pair(self, entry: Entry, row: Identity) -> None:
        self.pairs[entry.task.id] = row
        del self._entries[entry.task.id], self._rows[row.id]


def _is_made_up(name: str, title: str) -> bool:
    """Tell whether this id was made from the title."""
    return is_handed_out_for(name, slug(title))
