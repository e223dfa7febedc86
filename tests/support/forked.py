"""Running `treadle` in a process forked from one that has done the imports, which are most of a short command's time.

It is a real process, with its own session, folder, environment and exit code.
"""

import atexit
import gc
import json
import os
import pkgutil
import signal
import subprocess
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

_PATIENCE = 600
_SCRIPTS = ("__main__", "scripted_agent")
_LIBRARIES = ("genai_prices.data", "jsonschema", "minijinja", "psutil", "pathspec", "tomli_w")
_idle = []


def run(args, cwd, stdin=""):
    server = _idle.pop() if _idle else _start_server()
    with tempfile.TemporaryDirectory() as folder:
        streams = [Path(folder, name) for name in ("in", "out", "err")]
        streams[0].write_text(stdin, encoding="utf-8")
        request = {"args": args, "cwd": cwd, "env": dict(os.environ), "streams": streams}
        print(json.dumps(request, default=os.fsdecode), file=server.stdin, flush=True)
        code = int(server.stdout.readline())
        _idle.append(server)
        return subprocess.CompletedProcess(args, code, *(path.read_text(encoding="utf-8") for path in streams[1:]))


def _start_server():
    pipe = subprocess.PIPE
    server = subprocess.Popen(
        [sys.executable, "-P", __file__], stdin=pipe, stdout=pipe, cwd="/", env={"LANG": "C.UTF-8"}, text=True
    )
    atexit.register(server.communicate)
    return server


def _serve():
    """Returns a request, in the child that is to carry it out."""
    for line in sys.stdin:
        if not (child := os.fork()):
            return json.loads(line)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
    raise SystemExit


def _become(request):
    os.setsid()
    signal.alarm(_PATIENCE)
    os.chdir(request["cwd"])
    os.environ.clear()
    os.environ.update(request["env"])
    time.tzset()
    for number, path in enumerate(request["streams"]):
        with open(path, "wb" if number else "rb") as file:
            os.dup2(file.fileno(), number)
    sys.stdin = open(0, encoding="utf-8", closefd=False)  # noqa: SIM115
    sys.argv[1:] = request["args"]


if __name__ == "__main__":
    for module in pkgutil.walk_packages(import_module("treadle").__path__, "treadle."):
        if not module.name.endswith(_SCRIPTS) and not module.name.startswith(("treadle.remote.", "treadle.web.")):
            import_module(module.name)
    for library in _LIBRARIES:
        import_module(library)
    gc.freeze()
    _become(_serve())
    codes = []
    # The last handler to run. Taking the inherited modules apart would copy every page of them.
    atexit.register(lambda: (sys.stdout.flush(), sys.stderr.flush(), os._exit(codes[0])))
    try:
        import_module("treadle.__main__")
    except SystemExit as ending:
        codes.append(ending.code)
        raise
