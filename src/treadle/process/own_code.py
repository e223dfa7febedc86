"""Keeping a long run on the code that it began with.

Modules are loaded when they are first needed, so an upgrade during a run would mix two releases in one process.
"""

import os
import sys
from functools import cache
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import Path
from types import ModuleType


class _Remembered(MetaPathFinder, Loader):
    def __init__(self, package: Path) -> None:
        self._files: dict[str, str] = {}
        self._sources: dict[str, bytes] = {}
        for folder, _, names in os.walk(package):
            parent = os.path.relpath(folder, package.parent).replace(os.sep, ".")
            for name in (name for name in names if name.endswith(".py")):
                module = parent if name == "__init__.py" else f"{parent}.{name[:-3]}"
                if module not in sys.modules:
                    file = self._files[module] = os.path.join(folder, name)
                    self._sources[file] = _read(file)

    def find_spec(self, fullname: str, *_: object) -> ModuleSpec | None:
        """A file that is as it was is left to Python, which has it compiled."""
        file = self._files.get(fullname)
        if not file or _read(file) == self._sources[file]:
            return None
        inside = [os.path.dirname(file)] if file.endswith("__init__.py") else None
        return spec_from_file_location(fullname, file, loader=self, submodule_search_locations=inside)

    def exec_module(self, module: ModuleType) -> None:
        file = self._files[module.__name__]
        exec(compile(self._sources[file], file, "exec"), vars(module))


@cache
def remember() -> None:
    sys.meta_path.insert(0, _Remembered(Path(__file__).parents[1]))


def _read(file: str) -> bytes:
    try:
        with open(file, "rb", buffering=0) as source:
            return source.readall()
    except OSError:
        return b"\0"  # as no source is
