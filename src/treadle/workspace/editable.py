"""Editable installs are redirected through PYTHONPATH, so a check that replaces it would test the checkout."""

import json
import os
import re
import shutil
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from treadle.errors import TreadleError
from treadle.process.tool import run_tool
from treadle.shell.launchers import name_of
from treadle.text import words_of

_REPLACED = re.compile(r"\bPYTHONPATH[ \t]*:?=[ \t]*(\S*)|\bpython[\d.]* +-[a-zA-Z]*[IE]")
_OWN_ENVIRONMENT = {"uv", "poetry", "pdm", "pipenv", "hatch", "tox", "nox"}
_IMPORT_ROOTS = """import json, os, sys
maps = [getattr(m, "MAPPING", {}) for n, m in sys.modules.items() if n.startswith("__editable__")]
roots = [p for p in sys.path if "-packages" not in p and not p.startswith(sys.base_prefix + "/lib")]
print(json.dumps(roots + [os.path.dirname(p) for m in maps for p in m.values()]))"""


def require_redirected(checks: Iterable[str], folder: Path, checkouts: Sequence[Path], env: Mapping[str, str]) -> None:
    for check in checks:
        words, makefile = words_of(check), folder / "Makefile"
        recipes = makefile.read_text(errors="replace") if "make" in words and makefile.is_file() else ""
        values = [value for value in _REPLACED.findall(f"{check}\n{recipes}") if "PYTHONPATH" not in value]
        if not values or _OWN_ENVIRONMENT & {*words, *recipes.split()}:
            continue
        entries = (re.sub(r"\$[({]?(PWD|pwd|CURDIR)[)}]?", ".", entry) for v in values for entry in v.split(":"))
        named = {os.path.normpath(entry.strip("\"'")) for entry in entries if entry}
        for root in _import_roots(words, env):
            inside = [str(root.relative_to(checkout)) for checkout in checkouts if root.is_relative_to(checkout)]
            if inside and named.isdisjoint(inside):
                raise TreadleError(
                    f"`{check}` would test {root}, which is installed editable, and not the agent's work",
                    "keep `$PYTHONPATH` in the check's own and drop -I and -E, or give it an environment with `setup`",
                )


def _import_roots(words: Sequence[str], env: Mapping[str, str]) -> list[Path]:
    """Where the Python that this check runs finds code, when nothing steers it."""
    program = next((word for word in words if name_of(word) in ("python", "pytest")), "python3")
    if "/" in program and not os.path.isabs(program):
        return []  # it lies in the workspace
    if name_of(program) == "pytest":
        program = os.path.join(os.path.dirname(program), "python3")
    python = shutil.which(program, path=env.get("PATH"))
    with suppress(ValueError):
        answer = run_tool([python, "-I", "-c", _IMPORT_ROOTS], env=env, timeout=60).stdout if python else b""
        return [Path(root).resolve() for root in json.loads(answer)]
    return []
