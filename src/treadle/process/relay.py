"""Running Treadle itself, for as long as it takes, and passing on what it says."""

import subprocess
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence

from treadle.process.tool import Finished

_POLL = 0.2


def relay(
    argv: Sequence[str], env: Mapping[str, str], on_line: Callable[[str], None], halt: Callable[[], bool]
) -> Finished:
    """Run a process and pass on what it says.

    `on_line` gets each line of stderr. Once `halt` is true, the process is asked to end, and waited for.
    """
    said: list[bytes] = []

    def listen() -> None:
        for line in process.stderr or ():
            said[:] = [*said[-9:], line]
            on_line(line.decode(errors="replace").rstrip("\n"))

    with tempfile.TemporaryFile() as out:
        with subprocess.Popen(
            argv, env=env, stdin=subprocess.DEVNULL, stdout=out, stderr=subprocess.PIPE, start_new_session=True
        ) as process:
            (listener := threading.Thread(target=listen, daemon=True)).start()
            while listener.is_alive() and not halt():
                listener.join(_POLL)
            if listener.is_alive():
                process.terminate()
                listener.join()
        out.seek(0)
        return Finished(process.returncode, out.read(), b"".join(said))
