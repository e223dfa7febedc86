"""`status --all` over 50 projects, against `status` of one. Exits 1 beyond a factor of 5."""

import shutil
import sys

from harness import TREADLE, measure, median_seconds, repository, scratch

PROJECTS = 50

with scratch() as home:
    first = repository(home / "first", todo=3, sandbox="off")
    measure(first, TREADLE, "run", "--once")
    roots = [first, *(shutil.copytree(first, home / f"p{number}") for number in range(1, PROJECTS))]
    measure(home, TREADLE, "projects", "add", *map(str, roots))
    one = median_seconds(roots[0], TREADLE, "status", times=9)
    every = median_seconds(home, TREADLE, "status", "--all", times=9)
print(f"status: {one * 1000:.0f} ms; --all over {PROJECTS}: {every * 1000:.0f} ms; ratio {every / one:.1f}")
sys.exit(every > 5 * one)
