"""Points Python's imports at the workspace where an editable install points them at another checkout.

Treadle puts this folder on PYTHONPATH for agents and checks. It runs in the project's interpreter, which may be old.
"""

import os
import re
import sys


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
