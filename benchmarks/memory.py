"""Peak memory while an agent prints 1 GB. Run it with `python benchmarks/memory.py`; it exits 1 above 100 MB.

Each case is one `treadle run` on a new repository. The runner's figure is the kernel's high-water mark of its resident
memory. The warden, which supervises the agent, is sampled and added. The agent's own memory is not Treadle's.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import msgspec
import psutil

TOTAL = 10**9
LIMIT_MB = 100
RESULT = b'\n{"status": "pass", "summary": "heard"}\n'
FINAL_EVENT = {
    "type": "result",
    "is_error": False,
    "result": RESULT.decode(),
    "total_cost_usd": 0.01,
    "modelUsage": {},
    "permission_denials": [],
}


def events(text: str) -> bytes:
    return msgspec.json.encode({"type": "user", "message": {"content": text}}) + b"\n"


# What is printed over and over, and whether as Claude Code's stream of events.
CASES = {
    "short lines": (lambda: b"compiling one more module\n" * 4000, False),
    "one line": (lambda: b"x" * 100_000, False),
    "bytes that are not UTF-8": (lambda: b"\xff" * 99_995 + "🙂\n".encode(), False),
    "events of 1 KB": (lambda: events("x" * 1000) * 100, True),
    "events of 5 MB": (lambda: events("x" * 5_000_000 + "🙂"), True),
    "one event": (lambda: b'{"type": "user", "text": "' + b"x" * 100_000, True),
}


def be_the_agent(case: str) -> None:
    make, streams = CASES[case]
    block = make()
    for _ in range(-(-TOTAL // len(block))):
        sys.stdout.buffer.write(block)
    sys.stdout.buffer.write(b"\n" + json.dumps(FINAL_EVENT).encode() + b"\n" if streams else RESULT)


def measure(case: str, folder: Path) -> tuple[float, float, float]:
    """Megabytes for the runner, the warden and the logs."""
    tools, root = folder / "tools", folder / "project"
    tools.mkdir()
    (root / ".treadle/loops").mkdir(parents=True)
    (tools / "git").symlink_to(shutil.which("git") or "git")
    agent = tools / ("claude" if CASES[case][1] else "printer")  # the only agent on PATH is this stand-in
    agent.write_text(f'#!/bin/sh\nexec "{sys.executable}" "{Path(__file__).resolve()}" "{case}"\n')
    agent.chmod(0o755)
    (root / "TODO.md").write_text("- [ ] Speak\n")
    # A task that only reads is done only if its result was found, after all that output.
    (root / ".treadle/loops/work.md").write_text(f"---\ntasks: TODO.md\nagent: {agent.name}\nedit: false\n---\n")
    env = {"PATH": str(tools), "HOME": str(folder), "LANG": "C.UTF-8"}
    for command in ("init -q", "add -A", "-c user.name=Test -c user.email=test@example.com commit -qm Start"):
        subprocess.run(["git", *command.split()], cwd=root, env=env, check=True, capture_output=True)

    command = [sys.executable, "-m", "treadle", "run", "--max-attempts", "1"]
    run = subprocess.Popen(command, cwd=root, env=env, stdout=subprocess.DEVNULL)
    runner, warden = psutil.Process(run.pid), 0
    while not (ended := os.wait4(run.pid, os.WNOHANG))[0]:
        with suppress(psutil.Error):
            wardens = [child for child in runner.children() if any("warden.py" in word for word in child.cmdline())]
            warden = max(warden, sum(child.memory_info().rss for child in wardens))
        time.sleep(0.05)
    run.returncode = os.waitstatus_to_exitcode(ended[1])
    if run.returncode:
        sys.exit(f"{case}: the run exited {run.returncode}")
    logs = sum(log.stat().st_size for log in (root / ".git/treadle").rglob("*.log"))
    peak = ended[2].ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return peak / 1e6, warden / 1e6, logs / 1e6


def main() -> int:
    print(f"{'the agent prints 1 GB as':<28}{'runner':>10}{'warden':>10}{'together':>10}{'logs':>10}")
    worst = 0.0
    for case in CASES:
        with tempfile.TemporaryDirectory() as folder:
            runner, warden, logs = measure(case, Path(folder))
        print(f"{case:<28}" + "".join(f"{size:>7.0f} MB" for size in (runner, warden, runner + warden, logs)))
        worst = max(worst, runner + warden)
    return int(worst >= LIMIT_MB)


if __name__ == "__main__":
    sys.exit(be_the_agent(sys.argv[1]) if sys.argv[1:] else main())
