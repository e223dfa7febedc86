"""What to install so that the system keeps Treadle going. No secret is ever written into one."""

import hashlib
import os
import plistlib
import shlex
import sys
from typing import Literal

from treadle.errors import TreadleError
from treadle.steps.context import Project
from treadle.text import slug

Job = Literal["tick", "health"]
SYSTEMS = ("cron", "systemd", "launchd")
_HEALTH_EVERY = 300
_LONGEST_CRON_LINE = 990  # Debian's cron refuses a command of 1,000 characters


def unit(project: Project, system: str, job: Job) -> str:
    root = project.repo.root
    if not f"{root}{os.environ.get('PATH', '')}".isprintable():
        raise TreadleError("the repository's path or PATH holds a control character, which no unit can", "rename it")
    digest = hashlib.sha256(os.fsencode(root)).hexdigest()[:6]
    name = f"treadle-{slug(root.name.encode('ascii', 'ignore').decode() or 'repository')}-{digest}-{job}"
    return {"cron": _cron, "systemd": _systemd, "launchd": _launchd}[system](project, job, name)


def _script(project: Project, command: str, *, logged: bool = True) -> str:
    """A service starts with almost no environment: it gets today's PATH, and what the `env` file sets."""
    state, path = project.state, ":".join(dict.fromkeys(os.environ.get("PATH", os.defpath).split(":")))
    run = shlex.join([sys.executable, "-P", "-m", "treadle", "-C", str(project.repo.root), command])
    # Only the latest verdict of `health` is worth keeping.
    log = f" {'>' if command == 'health' else '>>'} {command}.log 2>&1" if logged else ""
    enter = f"mkdir -p {shlex.quote(str(state))} && cd {shlex.quote(str(state))} || exit 2"
    return f"{enter}; set -a; PATH={shlex.quote(path)}; [ ! -f env ] || . ./env; exec {run}{log}"


def _advice(project: Project) -> str:
    return f"Put API keys and the variables of notify and ping in {project.state / 'env'}, as NAME='value'."


def _cron(project: Project, job: Job, name: str) -> str:
    command = _script(project, job).replace("%", r"\%")
    if len(command.encode()) > _LONGEST_CRON_LINE:
        fix = f"print it with a shorter PATH, and set the whole one in {project.state / 'env'}"
        raise TreadleError("the line would be longer than cron accepts", fix)
    when = "* * * * *" if job == "tick" else f"*/{_HEALTH_EVERY // 60} * * * *"
    return f"# {name}: add this with `crontab -e`.\n# {_advice(project)}\n{when} {command}\n"


def _systemd(project: Project, job: Job, name: str) -> str:
    # A timer would not start the next `tick` while a long run goes on, so the service is `watch`.
    script = _script(project, "watch" if job == "tick" else job, logged=False)
    for character, escaped in (("\\", "\\\\"), ('"', '\\"'), ("%", "%%"), ("$", "$$")):
        script = script.replace(character, escaped)
    return f"""\
# Save as ~/.config/systemd/user/{name}.service, then:
#   systemctl --user enable --now {name} && loginctl enable-linger
# {_advice(project)}
[Unit]
Description={name}
StartLimitIntervalSec=0

[Service]
ExecStart=/bin/sh -c "{script}"
Restart=always
RestartSec={30 if job == "tick" else _HEALTH_EVERY}
KillMode=mixed

[Install]
WantedBy=default.target
"""


def _launchd(project: Project, job: Job, name: str) -> str:
    script = _script(project, "watch" if job == "tick" else job)
    when = {"KeepAlive": True, "ThrottleInterval": 30} if job == "tick" else {"StartInterval": _HEALTH_EVERY}
    plist = plistlib.dumps({"Label": name, "ProgramArguments": ["/bin/sh", "-c", script], "RunAtLoad": True, **when})
    file = f"~/Library/LaunchAgents/{name}.plist"
    advice = f"Save as {file}, then:\n  launchctl bootstrap gui/$(id -u) {file}\n{_advice(project)}"
    return plist.decode().replace("<plist ", f"<!--\n{advice.replace('--', '- -')}\n-->\n<plist ", 1)
