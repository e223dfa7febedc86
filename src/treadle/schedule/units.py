"""What to install so that the system keeps Treadle going. No secret is ever written into one."""

import os
import plistlib
import re
import shlex
import shutil
import sys
from pathlib import Path
from typing import Literal, NamedTuple

from treadle.config.user import UNREAD, unit_name, user_folder
from treadle.errors import TreadleError
from treadle.process.tool import run_tool
from treadle.project.context import Project
from treadle.text import tail_of

Job = Literal["tick", "health"]
SYSTEMS = ("cron", "systemd", "launchd")
_HEALTH_EVERY = 300
_LONGEST_CRON_LINE = 990  # Debian's cron refuses a command of 1,000 characters
# Where logins are found. Claude Code looks in the Keychain under $USER.
_LOGINS = (
    *("USER", "SSH_AUTH_SOCK", "GNUPGHOME", "DBUS_SESSION_BUS_ADDRESS", "GH_HOST", "GH_CONFIG_DIR"),
    *("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"),
)


class _Place(NamedTuple):
    state: Path  # where the logs and the `env` file are
    root: Path | None  # None: the unit serves all projects


def unit(project: Project | None, system: str, job: Job) -> str:
    """Write what to install. With no project, one unit serves them all."""
    place = _Place(project.state, project.repo.root) if project else _Place(user_folder(), None)
    if not "".join([str(place.state), str(place.root), str(user_folder()), os.environ.get("PATH", "")]).isprintable():
        raise TreadleError("the repository's path or PATH holds a control character, which no unit can", "rename it")
    name = f"{unit_name(project.repo.root) if project else 'treadle-all'}-{job}"
    return {"cron": _cron, "systemd": _systemd, "launchd": _launchd}[system](place, job, name)


def timers_for(project: Project) -> list[str]:
    """What is installed for this repository, as far as the usual places say."""
    root, home = project.repo.root, Path.home()
    names_it = re.compile(rf"{unit_name(root)}|{re.escape(str(root))}(?![\w.-])").search
    folders = (
        Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config") / "systemd/user",
        home / "Library/LaunchAgents",
    )
    texts = {str(file): tail_of(file, 2**16) for folder in folders for file in sorted(folder.glob("*"))}
    if shutil.which("crontab"):
        lines = enumerate(os.fsdecode(run_tool(["crontab", "-l"]).stdout).split("\n"), 1)
        texts |= {f"line {number} of `crontab -e`": line for number, line in lines if not line.startswith("#")}
    return [place for place, text in texts.items() if "treadle" in text and names_it(text)]


def _script(place: _Place, command: str, *, logged: bool = True, logins: bool = True) -> str:
    """Write the command that a service runs.

    A service starts with almost no environment: it gets today's PATH and places of logins, and the `env` file.
    """
    state, path = place.state, ":".join(dict.fromkeys(os.environ.get("PATH", os.defpath).split(":")))
    words = ["-C", str(place.root), command] if place.root else [command, "--all"]
    run = shlex.join([sys.executable, "-P", "-m", "treadle", *words])
    # Only the latest verdict of `health` is worth keeping.
    log = f" {'>' if command == 'health' else '>>'} {command}.log 2>&1" if logged else ""
    enter = f"d={shlex.quote(str(state))}; "
    if place.root:  # the note comes first, since macOS may not refuse, but wait for ever on a prompt
        note = shlex.quote(str(user_folder() / f"{unit_name(place.root)}-{command}{UNREAD}"))
        enter += f'n={note}; mkdir -p "${{n%/*}}"; date >"$n"; '
        enter += '{ ls "${d%/*}" >/dev/null && mkdir -p "$d" && cd "$d"; } 2>>"$n" || exit 2; rm "$n"'
    else:
        enter += 'mkdir -p "$d" && cd "$d" || exit 2'
    # What the system sets wins: launchd's socket, for one, is another after each boot.
    carried = "".join(f" {name}=${{{name}:-{shlex.quote(value)}}}" for name, value in _logins().items() if logins)
    return f"{enter}; set -a; PATH={shlex.quote(path)}{carried}; [ ! -f env ] || . ./env; exec {run}{log}"


def _logins() -> dict[str, str]:
    return {name: value for name in _LOGINS if (value := os.environ.get(name)) and value.isprintable()}


def _advice(place: _Place, system: str, mark: str = "# ") -> str:
    lines = [f"Put API keys and the variables of notify and ping in {place.state / 'env'}, as NAME='value'."]
    if system == "launchd" or sys.platform == "darwin":
        lines.append(
            "Claude Code may not get at the Keychain: put CLAUDE_CODE_OAUTH_TOKEN there, from `claude setup-token`."
        )
        guarded = [Path.home() / name for name in ("Documents", "Desktop", "Downloads", "Library/Mobile Documents")]
        if not place.root or any(map(place.root.is_relative_to, guarded)):
            lines.append("macOS keeps units out of Documents, Desktop and Downloads: have the repository elsewhere.")
    if system != "launchd" and "SSH_AUTH_SOCK" in _logins():
        lines.append(
            "Your SSH agent may end when you log out. To push after that, use an HTTPS remote or a deploy key."
        )
    return "\n".join(mark + line for line in lines)


def _cron(place: _Place, job: Job, name: str) -> str:
    command, advice = _script(place, job).replace("%", r"\%"), _advice(place, "cron")
    if len(command.encode()) > _LONGEST_CRON_LINE:
        command = _script(place, job, logins=False).replace("%", r"\%")
        advice += f"\n# The line has no room for these, so put them there too: {', '.join(_logins())}."
    if len(command.encode()) > _LONGEST_CRON_LINE:
        fix = f"print it with a shorter PATH, and set the whole one in {place.state / 'env'}"
        raise TreadleError("the line would be longer than cron accepts", fix)
    when = "* * * * *" if job == "tick" else f"*/{_HEALTH_EVERY // 60} * * * *"
    return f"# {name}: add this with `crontab -e`.\n{advice}\n{when} {command}\n"


def _systemd(place: _Place, job: Job, name: str) -> str:
    # A timer would not start the next `tick` while a long run goes on, so the service is `watch`.
    script = _script(place, "watch" if job == "tick" else job, logged=False)
    for character, escaped in (("\\", "\\\\"), ('"', '\\"'), ("%", "%%"), ("$", "$$")):
        script = script.replace(character, escaped)
    return f"""\
# Save as ~/.config/systemd/user/{name}.service, then:
#   systemctl --user enable --now {name} && loginctl enable-linger
{_advice(place, "systemd")}
[Unit]
Description={name}
StartLimitIntervalSec=0

[Service]
ExecStart=/bin/sh -c "{script}"
Restart=always
RestartSec={30 if job == "tick" else _HEALTH_EVERY}
KillMode=mixed
# A test that is killed for its memory has only failed.
OOMPolicy=continue

[Install]
WantedBy=default.target
"""


def _launchd(place: _Place, job: Job, name: str) -> str:
    script = _script(place, "watch" if job == "tick" else job)
    when = {"KeepAlive": True, "ThrottleInterval": 30} if job == "tick" else {"StartInterval": _HEALTH_EVERY}
    plist = plistlib.dumps({"Label": name, "ProgramArguments": ["/bin/sh", "-c", script], "RunAtLoad": True, **when})
    file = f"~/Library/LaunchAgents/{name}.plist"
    advice = f"Save as {file}, then:\n  launchctl bootstrap gui/$(id -u) {file}\n{_advice(place, 'launchd', '')}"
    return plist.decode().replace("<plist ", f"<!--\n{advice.replace('--', '- -')}\n-->\n<plist ", 1)
