"""Flags that rest on git's facts alone: deleted source, and edited migrations."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath

from treadle import patterns
from treadle.gates.candidate import Candidate
from treadle.suites import layouts
from treadle.test_source.syntax import is_code
from treadle.text import counted

_OTHER_SOURCE = (
    *(".c", ".h", ".cc", ".cpp", ".hpp", ".cs", ".swift", ".m", ".scala", ".php", ".ex", ".erl", ".hs", ".clj"),
    *(".dart", ".lua", ".pl", ".r", ".zig", ".sh", ".sql", ".vue", ".svelte", ".erb", ".proto", ".tf"),
)
_MIGRATION_FOLDERS = {"migrations", "migration", "migrate", "Migrations", "drizzle"}
_NO_MIGRATION = (".md", ".rst", ".txt")


def find_deleted_source(candidate: Candidate) -> list[str]:
    """Source files that are gone and were not moved, by folder."""
    if not any(_is_source(change.path) and not change.new for change in candidate.changes):
        return []
    options = ("-r", "-z", "-M", "--diff-filter=D", "--name-only")
    gone = candidate.pool.repo.git.records("diff-tree", *options, candidate.order.base, candidate.tree)
    with_content = {change.path for change in candidate.changes if candidate.objects.size(change.old)}
    return by_folder([path for path in gone if _is_source(path) and path in with_content])


def by_folder(paths: Sequence[str]) -> list[str]:
    """Name each folder with its count of files, the fullest first. A lone file is named itself."""
    folders = defaultdict(list)
    for path in paths:
        folders[posixpath.dirname(path) or "."].append(path)
    fullest_first = sorted(folders.items(), key=lambda pair: -len(pair[1]))
    return [
        f"{folder}/ ({counted(len(files), 'file')})" if len(files) > 1 else files[0] for folder, files in fullest_first
    ]


def find_edited_migrations(candidate: Candidate) -> list[str]:
    """Migrations of the base that are edited, renamed or deleted. A database that has run one will not run it again."""
    edited = (path for path, old, new in candidate.changes if old and not (new and new.oid == old.oid))
    return [path for path in edited if is_migration(path)]


def is_migration(path: str) -> bool:
    """Whether a file is one step of a schema's history: a numbered entry in a folder of them, or one of Alembic's."""
    *folders, name = PurePosixPath(path).parts
    if patterns.matcher(layouts.TESTS)(path) or name.endswith(_NO_MIGRATION) or name == "__init__.py":
        return False
    if folders[-2:] in (["alembic", "versions"], ["migrations", "versions"]):
        return True
    for at, folder in enumerate(folders):
        if folder in _MIGRATION_FOLDERS:
            steps = (*folders[at + 1 :], name)
            return any(step.removeprefix("Version").lstrip("VvUm")[:1].isdigit() for step in steps)
    return False


def _is_source(path: str) -> bool:
    is_program = is_code(path) or path.lower().endswith(_OTHER_SOURCE)
    return is_program and not patterns.matcher(layouts.TESTS)(path)
