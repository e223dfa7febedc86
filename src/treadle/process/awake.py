"""Keeping a laptop from going to sleep while there is work."""

import os
import select
import shutil
import subprocess
import sys
from contextlib import suppress

_WHO = ("--who=Treadle", "--why=Agents are at work")
# Each holds for as long as the command after it lives. A session that may not hold off sleep may still hold off idling.
_WAYS = (
    ("caffeinate", "-i", "-s"),
    ("systemd-inhibit", "--what=sleep:idle", *_WHO),
    ("systemd-inhibit", "--what=idle", *_WHO),
)
_PATIENCE = 3.0


class Wakefulness:
    """The command that is held is `cat`, which ends with its input however this process dies."""

    def __init__(self) -> None:
        self.way: tuple[str, ...] = ()  # the one in force
        self._process: subprocess.Popen[bytes] | None = None
        self._is_wanted = False

    def want(self, awake: bool) -> None:
        if awake and not self._is_wanted:
            self.way = next((way for way in _WAYS if shutil.which(way[0]) and self._holds(way)), ())
        elif not awake:
            self._let_go()
        self._is_wanted = awake

    def _holds(self, way: tuple[str, ...]) -> bool:
        pipe = subprocess.PIPE
        with suppress(OSError):
            process = self._process = subprocess.Popen(
                [*way, "cat"], 0, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, start_new_session=True
            )
            assert process.stdin and process.stdout
            process.stdin.write(b".")
            (answer := select.poll()).register(process.stdout, select.POLLIN)
            if answer.poll(_PATIENCE * 1000) and process.stdout.read(1):
                return True
        self._let_go()
        return False

    def _let_go(self) -> None:
        process, self._process, self.way = self._process, None, ()
        if process:
            with process:
                process.terminate()


def has_battery() -> bool:
    import psutil

    with suppress(OSError, AttributeError):
        return psutil.sensors_battery() is not None
    return False


def how_it_sleeps() -> tuple[str, str]:
    """What a closed lid does on this system, and how to have it wake for a schedule."""
    if sys.platform == "darwin":
        return (
            "A closed lid still puts a Mac to sleep, unless it has power and an external display",
            "`sudo pmset repeat wakeorpoweron MTWRFSU HH:MM:00`",
        )
    if "microsoft" in os.uname().release.lower():
        return (
            "Under WSL, the power settings of Windows decide on sleep and on a closed lid",
            'a task of Task Scheduler with "Wake the computer to run this task"',
        )
    return (
        "A closed lid still suspends it, unless the desktop or `HandleLidSwitch=ignore` in logind.conf says otherwise",
        "a system timer of systemd with `WakeSystem=true`, or `sudo rtcwake -m no -t SECONDS_SINCE_1970`",
    )
