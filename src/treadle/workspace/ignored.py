"""New source files that `.gitignore` hides by accident, as `lib/` hides `web/lib/money.js`."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path, PurePosixPath

from treadle.git.objects import Objects
from treadle.text import tail_of

SOURCE = ".py .js .jsx .mjs .cjs .ts .tsx .vue .svelte .go .rs .rb .java .kt .swift .c .h .cc .cpp .cs .php .ex .scala"
SOURCE += " .dart .sh"
BUILT = re.compile(
    r"(?:^|/)(?<!src/)(?:_?build|dist|target|coverage|htmlcov|venv|[^/]*\.egg-info"
    r"|\.(?:next|nuxt|svelte-kit|turbo|[\w-]*cache|yarn|pnpm-store|terraform|bundle|worktrees))/"
)
_NO_SOURCE = re.compile(rf"{BUILT.pattern}|(?:^|/)(?:out|vendor|tmp|node_modules|\.[^/]+)/")
_GENERATED = re.compile(r"(?i)generated|do not edit|sourceMappingURL")
_MOST_FILES = 2000
_LONGEST_FILE = 2**20


def used_but_ignored(
    objects: Objects, base: str, folder: Path, ignored: Iterable[str], changed: Sequence[str]
) -> list[str]:
    """The source files under the `ignored` paths that the `changed` files have begun to use, directly or not."""
    sources = [path for path in islice(_files(folder, ignored), _MOST_FILES) if _is_source(path)]
    if not sources:
        return []
    found: list[str] = []
    users = [path for path in changed if _is_source(path) and path not in sources]
    while users:
        added = "\n".join(line for path in users for line in _added_lines(objects, base, folder, path))
        users = [path for path in sources if path not in found and _is_named(path, added)]
        users = [path for path in users if not _GENERATED.search(tail_of(folder / path, _LONGEST_FILE))]
        found += users
    # What a compiler makes of src/money.ts has that name too.
    known = (*objects.files(base), *(path for path in changed if path not in sources)) if found else ()
    compiled = {path.stem for path in map(PurePosixPath, known) if path.suffix in (".ts", ".tsx", ".jsx", ".coffee")}
    return [path for path in found if not path.endswith("js") or PurePosixPath(path).stem not in compiled]


def _files(folder: Path, paths: Iterable[str]) -> Iterator[str]:
    for path in (path for path in paths if not _NO_SOURCE.search(path)):
        if not path.endswith("/"):
            yield path
        for place, folders, names in os.walk(folder / path):
            folders[:] = (name for name in folders if not _NO_SOURCE.search(f"{name}/"))
            yield from (os.path.relpath(os.path.join(place, name), folder) for name in names)


def _is_source(path: str) -> bool:
    return PurePosixPath(path).suffix in SOURCE.split()


def _added_lines(objects: Objects, base: str, folder: Path, path: str) -> set[str]:
    old = objects.item(base, path)
    was = objects.content(old).decode(errors="replace")
    return set(tail_of(folder / path, _LONGEST_FILE).splitlines()) - set(was.splitlines())


def _is_named(path: str, text: str) -> bool:
    """Whether a line imports the file: by its own name, or by its folder's where that is the unit."""
    file = PurePosixPath(path)
    by_folder = file.stem in ("index", "__init__", "mod") or file.suffix == ".go"
    name = re.escape(file.parent.name if by_folder else file.stem)
    importing = r"\b(?:import|from|require\w*|include|use|mod|source|load)\b.*|^\s*\"[\w./-]*/"
    return bool(name and re.search(rf"(?m)(?:{importing})(?<![\w-]){name}(?![\w-])", text))
