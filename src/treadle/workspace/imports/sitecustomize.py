"""Points Python's imports at the workspace where an editable install points them at another checkout.

Treadle puts this folder on PYTHONPATH for agents and checks. It runs in the project's interpreter, which may be old.
"""

import os
import re
import sys


def _lines_of_path_files() -> "list[str]":
    lines = []
    for folder in sys.path:
        if folder.endswith("-packages") and os.path.isdir(folder):
            for name in sorted(os.listdir(folder)):
                if name.endswith(".pth") and os.access(os.path.join(folder, name), os.R_OK):
                    with open(os.path.join(folder, name), errors="replace") as file:
                        lines += [line.rstrip() for line in file if line.startswith("/")]
    return lines


def _redirect() -> None:
    workspace, elsewhere = os.environ.get("TREADLE_FOLDER"), os.environ.get("TREADLE_ELSEWHERE")
    if not workspace or not elsewhere:
        return
    own = [os.path.realpath(prefix) for prefix in (sys.base_prefix, sys.prefix)]

    def moved(path: str) -> str:
        real = os.path.realpath(path)
        found = re.match("(?:" + elsewhere + ")(?=/|$)", real)
        if not found or not os.path.isabs(path) or (real + "/").startswith(workspace + "/"):
            return path
        if "-packages" in real or any(real.startswith(p + "/") for p in own if p != found.group()):
            return path  # the interpreter itself lives in the checkout
        return workspace + real[found.end() :]

    here = os.path.dirname(__file__)
    sys.path[:] = [moved(entry) for entry in sys.path if entry != here]
    # The sandbox hides other checkouts, and Python passes over a line of a .pth file that names no folder.
    for line in _lines_of_path_files():
        if moved(line) != line and moved(line) not in sys.path:
            sys.path.append(moved(line))
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):  # setuptools
            mapping, namespaces = getattr(module, "MAPPING", {}), getattr(module, "NAMESPACES", {})
            mapping.update({package: moved(path) for package, path in mapping.items()})
            namespaces.update({package: list(map(moved, paths)) for package, paths in namespaces.items()})
    for finder in sys.meta_path:  # hatch and pdm
        mapping = getattr(finder, "_redirections", {})
        mapping.update({package: moved(path) for package, path in mapping.items()})

    ours = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")  # the one that this file hides
    except ImportError:
        sys.modules["sitecustomize"] = ours


if __name__ == "sitecustomize":
    _redirect()
