"""An environment in which no real agent, key or personal setting can be found."""

import os
import shlex
import shutil
import sys

# Kept only for installing packages, which may need the machine's mirrors and certificates.
_INSTALLING = ("PATH", "HOME", "PIP_", "UV_", "NPM_", "CONDA_", "MAMBA_", "SSL_", "REQUESTS_", "CURL_", "NODE_EXTRA_")
INSTALLER = {
    name: value
    for name, value in os.environ.items()
    if name.upper().startswith(_INSTALLING) or name.upper().endswith("_PROXY")
}

_TOOLS = """
    awk basename bash bwrap cat chmod cmp cp cut date diff dirname echo env expr false find git grep head id kill ln ls
    make mkdir mktemp mv node nohup printf readlink rm rmdir sed seq setsid sh sleep sort ssh-keygen stat tail tee test
    timeout touch tr true uname uniq wc xargs yes
"""
# They are a fifth of the time that a sample project's pytest takes, and change no result.
_SLOW_PLUGINS = ("unraisableexception", "threadexception", "debugging", "pastebin", "faulthandler")
# As `python -m pytest`, without collecting garbage or taking the interpreter apart: that is another quarter.
_QUICK_PYTEST = """import atexit, gc, os, runpy, sys
gc.disable()
sys.path[0] = os.getcwd()
codes = [1]
atexit.register(lambda: (sys.stdout.flush(), sys.stderr.flush(), os._exit(codes[-1])))
try:
    runpy.run_module("pytest", run_name="__main__", alter_sys=True)
    codes.append(0)
except SystemExit as ending:
    codes.append(int(ending.code or 0))
"""


def link_tools(folder):
    """Fill a folder with ordinary tools, to be the whole of PATH."""
    for tool in _TOOLS.split():
        if found := shutil.which(tool, path=INSTALLER["PATH"]):
            (folder / tool).symlink_to(found)
    pytest = shlex.join(["-c", _QUICK_PYTEST, *(f"-pno:{plugin}" for plugin in _SLOW_PLUGINS)])
    for name, arguments in {"python": "", "python3": "", "pytest": pytest, "treadle": "-m treadle"}.items():
        (folder / name).write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} {arguments} "$@"\n')
        (folder / name).chmod(0o755)


def isolated(tools, home):
    # The workspaces would be in /var/tmp, if the cache folder were in the home folder.
    (cache := home.with_name(f"cache-of-{home.name}")).mkdir(exist_ok=True)
    if not (home / "cache").exists():
        (home / "cache").symlink_to(cache)
    return {
        "PATH": str(tools),
        "HOME": str(home),
        "XDG_CACHE_HOME": str(cache),
        "HOME_OF_THE_TEST": str(home),  # the sandbox has a HOME of its own
        "LANG": "C.UTF-8",
        "GIT_CONFIG_NOSYSTEM": "1",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",  # the sample projects' own pytest starts faster
    }
