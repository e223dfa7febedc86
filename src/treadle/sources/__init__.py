"""Where tasks come from. Each format is one file here."""

from importlib import import_module
from pathlib import Path

from treadle.errors import nearest
from treadle.model.loop import Loop
from treadle.sources.base import NoSource, Source
from treadle.sources.file import open_path

ENTRY_POINTS = "treadle.sources"
# A key under `tasks:`, and the class that is made from the repository's root and the loop.
_KINDS = {
    "files": "treadle.sources.sweeps.kinds:Files",
    "command": "treadle.sources.sweeps.kinds:Command",
    "failures": "treadle.sources.sweeps.kinds:Failures",
    "iterator": "treadle.sources.sweeps.kinds:Iterator",
    "findings": "treadle.sources.sweeps.kinds:Findings",
}


def open_source(root: Path, loop: Loop) -> Source:
    if loop.makes_tries:
        from treadle.sources.sweeps.kinds import Tries

        return Tries(loop)
    if not isinstance(loop.tasks, dict):
        return open_path(root, loop.tasks) if loop.tasks else NoSource()
    module, _, name = _class_for(loop, list(loop.tasks)).partition(":")
    try:
        kind = getattr(import_module(module), name)
    except (ImportError, AttributeError) as error:
        message = f"this source cannot be loaded from {module}: {error}"
        raise loop.error("tasks", message, "update or remove the package that provides it") from error
    source: Source = kind(root, loop)
    return source


def _class_for(loop: Loop, keys: list[str]) -> str:
    kinds = _KINDS
    if kinds.keys().isdisjoint(keys):
        from treadle.forges.address import FORGES

        kinds = kinds | dict.fromkeys(FORGES, "treadle.sources.issues:Issues")
    if kinds.keys().isdisjoint(keys):
        from importlib.metadata import entry_points

        kinds = {entry.name: entry.value for entry in entry_points(group=ENTRY_POINTS)} | kinds
    if kind := next((key for key in keys if key in kinds), None):
        return kinds[kind]
    fix = f"{nearest(keys[0], list(kinds))}Give a path, or a mapping with one of {', '.join(kinds)}"
    raise loop.error("tasks", f"`{keys[0]}` is no source of tasks", fix)
