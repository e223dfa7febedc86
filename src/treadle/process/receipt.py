"""Runs a shell command to its end even if Treadle dies meanwhile, and leaves a receipt if it succeeded.

So the next run knows whether it took effect. This runs as a script: receipt.py FILE TEXT SECONDS COMMAND.
"""

import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path


def _run(receipt: str, text: str, seconds: str, command: str) -> int:
    # Not Treadle's pipe, which would break with it.
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(["/bin/sh", "-c", command], stdout=output, stderr=output, start_new_session=True)
        for _ in range(max(1, round(float(seconds) * 10))):  # in steps, so that a sleep of the machine counts as one
            try:
                process.wait(0.1)
                break
            except subprocess.TimeoutExpired:
                continue
        else:
            os.killpg(process.pid, signal.SIGKILL)
            output.write(b"\n[it took too long, and was stopped]")
        if process.wait() == 0:
            Path(receipt).write_text(text)
        output.seek(max(0, output.seek(0, os.SEEK_END) - 2**16))
        sys.stdout.buffer.write(output.read())
    return abs(process.returncode)


if __name__ == "__main__":
    sys.exit(_run(*sys.argv[1:]))
