"""Where the workspaces are.

Not under the home folder, if that can be helped: tools read the settings in every folder above their own, and Yarn and
Cargo die of one that they may not read. And under no folder with a leading dot, from which Express serves no file.
"""

import os
import stat
import sys
import time
from contextlib import suppress
from pathlib import Path

from treadle.config.user import cache_folder

_SHARED_BY_USERS = Path("/var/tmp")
_SEASON = 28 * 86400


def all_slots() -> Path:
    chosen = (cache_folder() / "workspaces").resolve()
    if not any(part.startswith(".") for part in chosen.parts) and not chosen.is_relative_to(Path.home().resolve()):
        return chosen
    if sys.platform == "darwin":
        return (Path.home() / "Library/Caches/treadle/workspaces").resolve()
    with suppress(OSError):
        folder = _SHARED_BY_USERS.resolve() / f"treadle-{os.getuid()}"
        # Inside the sandbox, where an agent may call Treadle, that folder is closed.
        if not Path.home().is_relative_to(folder) and not os.statvfs(folder.parent).f_flag & os.ST_NOEXEC:
            folder.mkdir(0o700, exist_ok=True)
            found = folder.lstat()
            if stat.S_ISDIR(found.st_mode) and found.st_uid == os.getuid() and not found.st_mode & 0o077:
                return folder / "workspaces"
    return (Path.home() / "treadle-workspaces").resolve()


def season() -> str:
    """Name these four weeks. Workspaces and their caches are made anew in each.

    That bounds their size, and comes before the system takes single files out of /var/tmp, which it does after 30 days.
    """
    return str(int(time.time() // _SEASON))
