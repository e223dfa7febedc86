"""Reading, comparing and building trees, with no checkout involved."""

import os
import re
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import lru_cache, partial
from typing import NamedTuple

from treadle.git.command import Git, failure
from treadle.git.store import Store, missing

SUBMODULE = "160000"
FOLDER = "040000"
_PLAIN_DIFF = ("diff-tree", "-r", "--no-ext-diff", "--no-textconv", "--no-color", "--ignore-submodules=none")
_CACHED_FOLDERS = 16
_ENTRY = {length: re.compile(rb"(\d+) ([^\0]+)\0(.{%d})" % (length // 2), re.DOTALL) for length in (40, 64)}
_OBJECT_ID = re.compile(r"[0-9a-f]{40,64}")
_MODES = {b"40000": FOLDER, b"040000": FOLDER, b"100755": "100755", b"120000": "120000", b"160000": SUBMODULE}


class Item(NamedTuple):
    mode: str
    oid: str

    @property
    def is_file(self) -> bool:
        return self.mode.startswith("100")

    @property
    def is_folder(self) -> bool:
        return self.mode.lstrip("0") == "40000"


class Change(NamedTuple):
    """A rename is a deletion and an addition, so that both of its paths are judged."""

    path: str
    old: Item | None
    new: Item | None


class Merged(NamedTuple):
    tree: str
    conflicts: list[str]


class Objects:
    def __init__(self, git: Git) -> None:
        self._git = git
        self._store = Store(git)
        self._folder = lru_cache(_CACHED_FOLDERS)(partial(_read_folder, self._store))
        self._tree_of_id = lru_cache(_CACHED_FOLDERS)(partial(_tree_of, self._store))

    def resolve(self, name: str) -> str | None:
        return self._store.resolve(name)

    def tree_of(self, commit: str) -> str:
        return self._tree_of_id(commit) if _OBJECT_ID.fullmatch(commit) else _tree_of(self._store, commit)

    def files(self, tree: str) -> dict[str, Item]:
        rows = (record.partition("\t") for record in self._git.records("ls-tree", "-z", "-r", tree))
        return {path: Item(header[:6], header.rpartition(" ")[2]) for header, _, path in rows}

    def item(self, tree: str, path: str) -> Item | None:
        found: Item | None = Item(FOLDER, self.tree_of(tree))
        for name in path.split("/"):
            found = self._inside(found).get(name)
        return found

    def folder(self, tree: str, path: str) -> Mapping[str, Item]:
        """What a folder holds, by name. The top one has an empty path."""
        return self._inside(self.item(tree, path) if path else Item(FOLDER, self.tree_of(tree)))

    def read(self, item: Item | None) -> bytes:
        return self._store.read(item.oid) if item else b""

    def content(self, item: Item | None) -> bytes:
        """The bytes of a file. A link, a folder, a submodule and a missing item have none."""
        return self.read(item) if item and item.is_file else b""

    def size(self, item: Item | None) -> int:
        return self._store.size(item.oid) if item and item.mode != SUBMODULE else 0

    def write(self, content: bytes, mode: str = "100644") -> Item:
        return Item(mode, self._store.write("blob", content))

    def changes(self, old: str, new: str) -> list[Change]:
        return sorted(self._differences("", Item(FOLDER, self.tree_of(old)), Item(FOLDER, self.tree_of(new))))

    def changes_of(self, parents: Mapping[str, str]) -> dict[str, list[Change]]:
        """What each of these commits changes from the given parent. One process answers for all."""
        found: dict[str, list[Change]] = {}
        asked = "".join(f"{commit} {parent}\n" for commit, parent in parents.items()).encode()
        answer = self._git.run(*_PLAIN_DIFF, "--stdin", "--always", "-z", stdin=asked) if asked else b""
        records, changes = iter(os.fsdecode(answer).split("\0")[:-1]), list[Change]()
        for record in records:
            if record.startswith(":"):
                old_mode, new_mode, old, new, _ = record[1:].split()
                changes.append(Change(next(records), _item(old_mode, old), _item(new_mode, new)))
            else:
                changes = found[record] = []
        return found

    def line_counts_of(self, commits: Collection[str]) -> dict[str, dict[str, tuple[int, int]]]:
        """The lines that each commit adds and removes, by file. A binary file has none."""
        found: dict[str, dict[str, tuple[int, int]]] = {}
        asked = "".join(f"{commit}\n" for commit in commits).encode()
        answer = self._git.run(*_PLAIN_DIFF, "--stdin", "--always", "--numstat", "-z", stdin=asked) if asked else b""
        counts: dict[str, tuple[int, int]] = {}
        for record in os.fsdecode(answer).split("\0")[:-1]:
            if "\t" in record:
                added, removed, path = record.split("\t", 2)
                counts[path] = (int(added), int(removed)) if added.isdigit() else (0, 0)
            else:
                counts = found[record] = {}
        return found

    def lines_changed(self, old: str, new: str) -> int:
        rows = (line.split("\t") for line in self._git.text(*_PLAIN_DIFF, "-M", "--numstat", old, new).splitlines())
        return sum(int(count) for row in rows for count in row[:2] if count.isdigit())

    def diff(self, old: str, new: str) -> bytes:
        return self._git.run(*_PLAIN_DIFF, "-M", "-p", old, new)

    def edit(self, tree: str, edits: Mapping[str, Item | None]) -> str:
        """A tree with these paths replaced, or removed where the item is None."""
        root = Item(FOLDER, self.tree_of(tree))
        return (self._edit(root, edits) or self._store.write("tree", b"")) if edits else root.oid

    def scratch_commit(self, tree: str, *parents: str, message: str = "Work in progress") -> str:
        """An unsigned commit that is kept or checked, but never lands."""
        who = f"Treadle <treadle> {int(time.time())} +0000"
        above = (f"parent {self._store.resolve(f'{parent}^{{commit}}')}" for parent in parents)
        lines = [f"tree {self.tree_of(tree)}", *above, f"author {who}", f"committer {who}", "", message, ""]
        return self._store.write("commit", "\n".join(lines).encode(errors="replace"))

    def write_commit(self, content: bytes) -> str:
        """Make a commit again from the bytes that `read` gave for it."""
        return self._store.write("commit", content)

    def merge(self, ours: str, theirs: str) -> Merged:
        merged = self._git.try_run("merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs)
        if merged.exit_code not in (0, 1) or not merged.stdout:
            raise failure("merge-tree", merged)
        tree, *conflicts = os.fsdecode(merged.stdout).split("\0")[:-1]
        # Some conflicts, such as a folder renamed two ways, name no file.
        return Merged(tree, list(dict.fromkeys(conflicts)) or (["."] if merged.exit_code else []))

    def apply(self, old: str, new: str, onto: str) -> Merged:
        """The change from `old` to `new`, made to `onto`."""
        # Git 2.39 cannot be told the merge base, so both sides are given one.
        root = self.scratch_commit(old)
        return self.merge(self.scratch_commit(onto, root), self.scratch_commit(new, root))

    def adds_nothing(self, merged: Merged, to: str, *, apart_from: Callable[[str], bool]) -> bool:
        """Whether a merge into this commit or tree leaves it as it is."""
        paths = [*merged.conflicts, *(change.path for change in self.changes(to, merged.tree))]
        return all(map(apart_from, paths))

    def _differences(self, path: str, old: Item | None, new: Item | None) -> Iterator[Change]:
        was, now = (None if item and item.mode == FOLDER else item for item in (old, new))
        if was != now:
            yield Change(path, was, now)
        before, after = self._inside(old), self._inside(new)
        for name in {name for name, _ in before.items() ^ after.items()}:
            yield from self._differences(f"{path}/{name}" if path else name, before.get(name), after.get(name))

    def _edit(self, folder: Item | None, edits: Mapping[str, Item | None]) -> str | None:
        items = dict(self._inside(folder))
        below: dict[str, dict[str, Item | None]] = defaultdict(dict)
        for path, item in edits.items():
            name, _, rest = path.partition("/")
            if rest:
                below[name][rest] = item
            elif item:
                items[name] = item
            else:
                items.pop(name, None)
        for name, inner in below.items():
            if edited := self._edit(items.get(name), inner):
                items[name] = Item(FOLDER, edited)
            elif name in items and items[name].mode == FOLDER:
                del items[name]
        return self._write_folder(items) if items else None

    def _inside(self, item: Item | None) -> Mapping[str, Item]:
        return self._folder(item.oid) if item and item.mode == FOLDER else {}

    def _write_folder(self, items: Mapping[str, Item]) -> str:
        # Git sorts a folder as if its name ended with a slash.
        named = sorted((os.fsencode(name) + b"/" * (item.mode == FOLDER), item) for name, item in items.items())
        rows = (
            b"%s %s\0" % (mode.lstrip("0").encode(), name.rstrip(b"/")) + bytes.fromhex(oid)
            for name, (mode, oid) in named
        )
        return self._store.write("tree", b"".join(rows))


def _item(mode: str, oid: str) -> Item | None:
    return None if mode == "000000" else Item(mode, oid)


def _tree_of(store: Store, commit: str) -> str:
    if not (tree := store.resolve(f"{commit}^{{tree}}")):
        raise missing(commit)
    return tree


def _read_folder(store: Store, tree: str) -> Mapping[str, Item]:
    entries = _ENTRY[len(tree)].findall(store.read(tree))
    return {os.fsdecode(name): Item(_MODES.get(mode, "100644"), oid.hex()) for mode, name, oid in entries}
