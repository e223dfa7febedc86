"""Letting a worker try its own work with `treadle prove`, inside its call. The gates that Treadle runs still decide."""

import os
import shlex
import sys
from pathlib import Path

import msgspec
from msgspec.structs import replace

from treadle.git.detached import remove
from treadle.model.attempt import Briefing, Order

ORDER_VARIABLE = "TREADLE_ORDER"
# The project's own PYTHONPATH and folder must not get between Treadle and its libraries.
_START = """import sys
if (home := sys.argv.pop(1)) not in sys.path:
    sys.path.insert(0, home)
from treadle.cli import main
sys.exit(main())"""


def offer_proof(order: Order, given: list[str], folder: Path, path: str) -> dict[str, str]:
    """Write what `treadle prove` needs into a folder that the agent can use. Returns the variables that lead there.

    `given` are the paths in the workspace that are no work of the agent's.
    """
    if not order.may_try_proof:
        return {}
    visible = replace(
        order,
        loop=replace(order.loop, hidden_check=(), notify=(), ping=None, instructions=""),
        task=replace(order.task, hidden_check=(), conditions=(), fields={}),
        briefing=Briefing(),
    )
    own = folder / "treadle"
    remove(own)  # the last agent may have left a link in its place
    own.mkdir()
    (own / "order.json").write_bytes(msgspec.json.encode((visible, given)))
    start = shlex.join([sys.executable, "-EPc", _START, str(Path(__file__).parents[2])])
    (own / "treadle").write_text(f'#!/bin/sh\nexec {start} "$@"\n', encoding="utf-8")
    (own / "treadle").chmod(0o755)
    return {ORDER_VARIABLE: str(own / "order.json"), "PATH": f"{own}{os.pathsep}{path}"}
