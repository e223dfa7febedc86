"""A small process that starts one command at a time and outlives the runner just long enough to end it.

It adopts orphans (on Linux), so a detached daemon is still its descendant, and it watches its socket, which closes
however the runner dies. It runs as a script and imports nothing from Treadle.
"""

import json
import os
import select
import signal
import socket
import sys
from contextlib import suppress
from typing import Any

MARKER = "TREADLE_WARDEN"
_PR_SET_CHILD_SUBREAPER = 36
_RESET = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGPIPE, signal.SIGQUIT, signal.SIGXFSZ)


def signal_marked(marker: str, number: int, session: int | None = None) -> None:
    """Signal whatever inherited a warden's mark. This finds orphans where nothing could adopt them.

    macOS shows no environment of its own programs, so those are known by the warden's `session`.
    """
    import psutil

    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError, SystemError):  # psutil raises the last now and then on macOS
            is_inside = process.pid != session and os.getsid(process.pid) == session
            if is_inside or process.environ().get(MARKER) == marker:
                process.send_signal(number)


class Warden:
    def __init__(self, channel: socket.socket, marker: str) -> None:
        self._channel = channel
        self._marker = marker
        self._child_died, wake = os.pipe()
        os.set_blocking(wake, False)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        # `pkill python` must not take the warden away from under a running agent.
        for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
            signal.signal(number, lambda *_: None)
        self._adopts = _become_subreaper()

    def serve(self) -> None:
        while True:
            kind, streams, _, _ = socket.recv_fds(self._channel, 1, 4)
            if not kind:
                return
            if streams:  # anything else is a signal for a command that has ended already
                size = int(self._channel.recv(10, socket.MSG_WAITALL))
                reply = self._run(json.loads(self._channel.recv(size, socket.MSG_WAITALL)), streams)
                self._channel.sendall(json.dumps(reply).encode())

    def _run(self, request: dict[str, Any], streams: list[int]) -> dict[str, Any]:
        try:
            for stream in streams:
                os.set_inheritable(stream, False)
            os.chdir(request["cwd"])
            pid = os.posix_spawn(
                request["argv"][0],
                request["argv"],
                {**request["env"], MARKER: self._marker},
                file_actions=[(os.POSIX_SPAWN_DUP2, stream, number) for number, stream in enumerate(streams)],
                setpgroup=0,  # the warden's session has no terminal, and many Pythons lack `setsid` here
                setsigdef=_RESET,
            )
        except (OSError, ValueError) as error:
            return {"error": str(error)}
        finally:
            for stream in streams:
                os.close(stream)
        try:
            return {"exit_code": self._wait(pid, request["wrapped"])}
        finally:
            self._end_all(pid)

    def _wait(self, pid: int, wrapped: bool) -> int:
        while True:
            if self._channel.fileno() in _readable(self._channel.fileno(), self._child_died):
                message = self._channel.recv(1)
                if not message:
                    raise ConnectionError
                # A sandbox would die of the signal and take the agent along before it had reported its cost.
                self._signal_descendants(message[0], spare=pid if wrapped and message[0] != signal.SIGKILL else 0)
            else:
                os.read(self._child_died, 4096)
                while (died := os.waitpid(-1, os.WNOHANG))[0]:
                    if died[0] == pid:
                        return os.waitstatus_to_exitcode(died[1])

    def _end_all(self, pid: int) -> None:
        with suppress(OSError):
            os.killpg(pid, signal.SIGKILL)
        if not self._adopts:
            signal_marked(self._marker, signal.SIGKILL, os.getpid())
        with suppress(ChildProcessError):
            while True:
                if os.waitpid(-1, os.WNOHANG)[0]:
                    continue
                if _readable(self._child_died, milliseconds=10):
                    os.read(self._child_died, 4096)
                else:
                    self._signal_descendants(signal.SIGKILL)

    def _signal_descendants(self, number: int, spare: int = 0) -> None:
        import psutil

        for process in psutil.Process().children(recursive=True):
            if process.pid != spare:
                with suppress(psutil.Error):
                    process.send_signal(number)


def _readable(*descriptors: int, milliseconds: int | None = None) -> list[int]:
    # Not `select`: a runner with many workers hands over descriptors beyond its 1,024.
    poll = select.poll()
    for descriptor in descriptors:
        poll.register(descriptor, select.POLLIN)
    return [descriptor for descriptor, _ in poll.poll(milliseconds)]


def _become_subreaper() -> bool:
    if sys.platform != "linux":
        return False
    import ctypes

    return bool(ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0)


if __name__ == "__main__":
    for inherited in sys.argv[2:]:  # the socket, then locks that stay taken until every command has ended
        os.set_inheritable(int(inherited), False)
    with suppress(ConnectionError):
        Warden(socket.socket(fileno=int(sys.argv[2])), sys.argv[1]).serve()
