"""Where tasks come from. Each format is one file here."""

from pathlib import Path

from treadle.model.loop import Loop
from treadle.sources.base import NoSource, Source
from treadle.sources.file import TaskFile


def open_source(root: Path, loop: Loop) -> Source:
    return TaskFile(root, loop.tasks) if loop.tasks else NoSource()
