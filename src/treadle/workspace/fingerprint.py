"""Noticing a change to the user's checkout, where no sandbox prevents one."""

import os
from contextlib import suppress

from treadle.git.repo import Repo

Fingerprint = dict[str, object]


def fingerprint(repo: Repo, copies: list[str]) -> Fingerprint:
    """HEAD, and each file that differs from it. `copies` are ignored files that matter."""
    records = repo.git.records("status", "--porcelain=v2", "--branch", "-z", "--no-renames", "--untracked-files=all")
    seen: Fingerprint = {"HEAD": [line for line in records if line.startswith(("# branch.oid", "# branch.head"))]}
    fields = {"1": 8, "u": 10, "?": 1}
    listed = {line.split(" ", fields[line[0]])[-1]: line for line in records if line[0] in fields}
    for path in (*listed, *copies):
        seen[path] = listed.get(path)
        with suppress(OSError):
            stat = os.lstat(repo.root / path)
            seen[path] = f"{listed.get(path)} {stat.st_size} {stat.st_mtime_ns}"
    return seen


def differences(before: Fingerprint, after: Fingerprint) -> list[str]:
    return sorted(path for path in before.keys() | after.keys() if before.get(path) != after.get(path))
