"""The action's last step: install the loop's clients, and run it within the job. Arguments: the loop, the time."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from treadle.agents import agent_for
from treadle.agents.stream import Client
from treadle.config.values import with_limits
from treadle.errors import TreadleError
from treadle.model.loop import Loop
from treadle.process.secrets import child_environment
from treadle.project.context import Project

LONGEST_WAIT = 600  # a job's minutes cost money, and the next job goes on anyway
WAITS_FOR_A_PERSON_OR_A_LIMIT = (3, 4)


def install_clients(loop: Loop) -> None:
    clients = (agent_for(spec) for _, spec in loop.all_agents)
    missing = {one.package for one in clients if isinstance(one, Client) and not shutil.which(one.program)}
    install = ["npm", "install", "--global", *sorted(missing)]
    if missing and (not shutil.which("npm") or subprocess.call(install, env=child_environment(loop))):
        raise TreadleError(f"`{' '.join(install)}` failed", "install the client in an earlier step")


def run(name: str, time: str) -> int:
    loop = Project(Path(), scratch=True).open(name or None).loop
    if not (loop.edit and loop.deliver == "pr"):
        raise loop.error("deliver", "of a job's work, only pull requests last", "give the loop `deliver: pr`")
    seconds = min(loop.limits.time, with_limits(loop, {"time": time}, "the input `{}`".format).limits.time)
    limits = ["--max-time", str(seconds), "--max-wait", str(min(loop.limits.wait, LONGEST_WAIT))]
    install_clients(loop)
    treadle = subprocess.Popen([sys.executable, "-P", "-m", "treadle", "run", loop.name, *limits])
    # A job that is cancelled has ten seconds. So the call ends at once, and its work is saved for the next job.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: treadle.terminate())
    return 0 if treadle.wait() in WAITS_FOR_A_PERSON_OR_A_LIMIT else treadle.returncode


if __name__ == "__main__":
    resume = os.urandom(16).hex()
    print(f"::stop-commands::{resume}", flush=True)  # no text of an issue's or an agent's may command the runner
    try:
        sys.exit(run(*sys.argv[1:]))
    except TreadleError as error:
        print(f"treadle: {error}", flush=True)
        sys.exit(2)
    finally:
        print(f"::{resume}::", flush=True)
