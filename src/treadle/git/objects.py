"""Reading, comparing and building trees, with no checkout involved."""

import os
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from treadle.git.command import Git, failure, nul_separated

SUBMODULE = "160000"
FOLDER = "040000"
_PLAIN_DIFF = ("diff-tree", "-r", "--no-ext-diff", "--no-textconv", "--no-color", "--ignore-submodules=none")
_OURS = {f"GIT_{who}_{k}": v for who in ("AUTHOR", "COMMITTER") for k, v in (("NAME", "Treadle"), ("EMAIL", "treadle"))}


class Item(NamedTuple):
    mode: str
    oid: str

    @property
    def is_file(self) -> bool:
        return self.mode.startswith("100")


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

    def tree_of(self, commit: str) -> str:
        return self._git.text("rev-parse", f"{commit}^{{tree}}")

    def files(self, tree: str) -> dict[str, Item]:
        return self._list("-r", tree)

    def item(self, tree: str, path: str) -> Item | None:
        return self._list(tree, "--", f":(literal){path}").get(path)

    def read(self, item: Item | None) -> bytes:
        return self._git.run("cat-file", "blob", item.oid) if item else b""

    def write(self, content: bytes, mode: str = "100644") -> Item:
        return Item(mode, self._git.text("hash-object", "-w", "--no-filters", "--stdin", stdin=content))

    def changes(self, old: str, new: str) -> list[Change]:
        records = self._git.records(*_PLAIN_DIFF, "-z", "--no-renames", old, new)
        changes = []
        for header, path in zip(records[::2], records[1::2], strict=True):
            old_mode, new_mode, old_oid, new_oid, _ = header[1:].split()
            before, after = Item(old_mode, old_oid), Item(new_mode, new_oid)
            changes.append(Change(path, before if int(old_mode) else None, after if int(new_mode) else None))
        return changes

    def lines_changed(self, old: str, new: str) -> int:
        rows = (line.split("\t") for line in self._git.text(*_PLAIN_DIFF, "-M", "--numstat", old, new).splitlines())
        return sum(int(count) for row in rows for count in row[:2] if count.isdigit())

    def diff(self, old: str, new: str) -> bytes:
        return self._git.run(*_PLAIN_DIFF, "-M", "-p", old, new)

    def edit(self, tree: str, edits: Mapping[str, Item | None]) -> str:
        """A tree with these paths replaced, or removed where the item is None."""
        return (self._edit(tree, edits) or self._git.text("mktree")) if edits else self.tree_of(tree)

    def scratch_commit(self, tree: str, *parents: str, message: str = "Work in progress") -> str:
        """An unsigned commit that is kept or checked, but never lands."""
        options = [f"-p{parent}" for parent in parents]
        stdin = message.encode(errors="replace")
        return self._git.with_env(**_OURS).text("commit-tree", "--no-gpg-sign", *options, tree, stdin=stdin)

    def merge(self, ours: str, theirs: str) -> Merged:
        merged = self._git.attempt("merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs)
        if merged.exit_code not in (0, 1) or not merged.stdout:
            raise failure("merge-tree", merged)
        tree, *conflicts = os.fsdecode(merged.stdout).split("\0")[:-1]
        # Some conflicts, such as a folder renamed two ways, name no file.
        return Merged(tree, list(dict.fromkeys(conflicts)) or (["."] if merged.exit_code else []))

    def apply(self, old: str, new: str, onto: str) -> Merged:
        """The change from `old` to `new`, made to `onto`."""
        # Git 2.39 cannot be told the merge base, so both sides are given one.
        root = self.scratch_commit(f"{old}^{{tree}}")
        return self.merge(self.scratch_commit(f"{onto}^{{tree}}", root), self.scratch_commit(f"{new}^{{tree}}", root))

    def _edit(self, tree: str | None, edits: Mapping[str, Item | None]) -> str | None:
        items = self._list(tree) if tree else {}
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
            folder = items[name].oid if name in items and items[name].mode == FOLDER else None
            if edited := self._edit(folder, inner):
                items[name] = Item(FOLDER, edited)
            elif folder:
                del items[name]
        kinds = {FOLDER: "tree", SUBMODULE: "commit"}
        rows = [f"{item.mode} {kinds.get(item.mode, 'blob')} {item.oid}\t{name}" for name, item in items.items()]
        return self._git.text("mktree", "-z", stdin=nul_separated(rows)) if rows else None

    def _list(self, *args: str) -> dict[str, Item]:
        rows = (record.partition("\t") for record in self._git.records("ls-tree", "-z", *args))
        return {path: Item(header[:6], header.rpartition(" ")[2]) for header, _, path in rows}
