"""What the benchmarks share: throwaway repositories, and timing a command."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import yaml

TREADLE = str(Path(sys.executable).with_name("treadle"))
AGENT = 'cat > /dev/null; echo done > "$TREADLE_TASK.txt"'
CHECK = "test ! -e broken"
_QUIET = 0.05


class Measured(NamedTuple):
    seconds: float
    megabytes: float
    cpu_seconds: float  # with those of the processes that it waited for


@contextmanager
def scratch() -> Iterator[Path]:
    """A folder that is also the home of everything started meanwhile, so that no personal setting counts."""
    with tempfile.TemporaryDirectory(prefix="treadle-bench-") as folder:
        os.environ.update(HOME=folder, XDG_CACHE_HOME=f"{folder}/cache", GIT_CONFIG_NOSYSTEM="1")
        os.environ.update(XDG_DATA_HOME=f"{folder}/data", XDG_CONFIG_HOME=f"{folder}/config")
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        started, stolen = time.monotonic(), _stolen_seconds()
        yield Path(folder)
        share = (_stolen_seconds() - stolen) / (time.monotonic() - started) / (os.cpu_count() or 1)
        if share > _QUIET:
            print(f"the host took {share:.0%} of this machine's CPU meanwhile, which skews ratios; measure again")


def _stolen_seconds() -> float:
    return int(Path("/proc/stat").read_text().split()[8]) / os.sysconf("SC_CLK_TCK")


def git(root: Path, *args: str) -> str:
    return subprocess.run(["git", *args], cwd=root, check=True, capture_output=True, text=True).stdout


def repository(root: Path, *, todo: int, files: int = 0, **keys: object) -> Path:
    """`todo` tasks in a checklist, `files` other files, and a loop with these keys."""
    shutil.rmtree(root, ignore_errors=True)
    (root / ".treadle/loops").mkdir(parents=True)
    for number in range(files):
        path = root / f"src/d{number // 100}/f{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"VALUE = {number}\n")
    (root / "TODO.md").write_text("".join(f"- [ ] t{number}\n" for number in range(todo)))
    loop = {
        "tasks": "TODO.md",
        "agent": AGENT,
        "check": CHECK,
        "sandbox": "require",
        "limits": {"calls": 10**6},
        **keys,
    }
    (root / ".treadle/loops/bench.md").write_text(f"---\n{yaml.safe_dump(loop)}---\n")
    git(root, "init", "-q", "-b", "main")
    for key, value in (("user.name", "Bench"), ("user.email", "bench@example.com"), ("gc.auto", "0")):
        git(root, "config", key, value)
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Start")
    git(root, "repack", "-adq")
    return root


def measure(root: Path, *argv: str, code: int = 0) -> Measured:
    with tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        process = subprocess.Popen(argv, cwd=root, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
        if process.returncode != code:
            output.seek(0)
            raise SystemExit(f"{argv} exited {process.returncode}:\n{output.read()[-3000:].decode()}")
    return Measured(seconds, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime)


def median_seconds(root: Path, *argv: str, times: int = 15) -> float:
    return statistics.median(measure(root, *argv).seconds for _ in range(times))


def require_landed(root: Path, tasks: int) -> None:
    landed = int(git(root, "rev-list", "--count", "main..treadle/bench"))
    if landed != tasks:
        raise SystemExit(f"{landed} of {tasks} tasks landed")
