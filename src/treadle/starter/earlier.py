"""The loop that `init --force` replaces. What `init` found is found anew; what the person chose or wrote stays."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

import msgspec

from treadle import config
from treadle.config import frontmatter
from treadle.config.editing import with_keys
from treadle.config.keys import parse_loop
from treadle.errors import TreadleError
from treadle.project.context import Project
from treadle.text import read_text

_WITH_THE_CHECK = ("setup", "copy")


class _Found(msgspec.Struct):
    """What `init` chose by itself the last time."""

    recipe: str
    keys: dict[str, Any] = {}


class Earlier:
    """`given` are the keys on the command line, which outrank the file's."""

    def __init__(self, project: Project, name: str, recipe: str, given: Collection[str]) -> None:
        self._file, self._recipe = config.loop_file(name), recipe
        self._record = project.state / "found" / name
        self._text, keys, found = "", {}, _Found(recipe)
        with suppress(OSError, msgspec.DecodeError):
            found = msgspec.json.decode(self._record.read_bytes(), type=_Found)
        with suppress(TreadleError, OSError):  # one that cannot be read is replaced whole
            text = read_text(project.repo.root / self._file, self._file)
            parse_loop(text, name, self._file)
            keys = _keys_of(text, self._file)
            self._text = text if found.recipe == recipe else ""
        self._keys, self._given = keys, given
        own = {key for key, value in keys.items() if key not in given and found.keys.get(key) != value}
        own |= set(_WITH_THE_CHECK) - set(given) if "check" in own else set()
        self.chosen = {key: value for key, value in keys.items() if key in own and (self._text or key == "agent")}

    def merged(self, new: str) -> str:
        """The file to write, where `new` would be that of a first `init`."""
        keys = _keys_of(new, self._file)
        fresh = {key: value for key, value in keys.items() if key not in self.chosen}
        self._record.parent.mkdir(parents=True, exist_ok=True)
        found = _Found(self._recipe, {key: value for key, value in fresh.items() if key not in self._given})
        self._record.write_bytes(msgspec.json.encode(found))
        if not self._text:
            return with_keys(new, self._file, self.chosen)
        changes = dict.fromkeys(self._keys.keys() - self.chosen.keys()) | fresh
        return with_keys(self._text, self._file, {k: v for k, v in changes.items() if v != self._keys.get(k)})


def _keys_of(text: str, file: str) -> dict[str, Any]:
    document = frontmatter.split(text, file)
    return {key: node.plain() for key, node in document.keys.items()} if document else {}
