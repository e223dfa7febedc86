"""Telling a full disk from the failures that it causes."""

import re
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from treadle.errors import TreadleError

FIX = "free some space there, and run again. Nothing is lost"
_COMPLAINT = re.compile(r"(?i)no space left|ENOSPC|quota exceeded|disk (is )?full|(unable to|could not) write")
_NOTHING = 2**18
_LITTLE = 256 * 2**20  # what a tool may have freed again, by removing the file that it could not finish


def require_room(said: str, *folders: Path) -> None:
    """Raise if a command has failed because the disk of one of these folders, or of temporary files, is full."""
    needed = _LITTLE if _COMPLAINT.search(said) else _NOTHING
    for folder in (*folders, Path(tempfile.gettempdir())):
        with suppress(OSError):
            usage = shutil.disk_usage(folder)
            if usage.total and usage.free < needed:
                raise TreadleError(f"the disk that holds {folder} is full: {usage.free // 1024:,} KB are free", FIX)
