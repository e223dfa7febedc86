"""Loop files: `.treadle/loops/NAME.md`."""

import re
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from treadle.errors import TreadleError
from treadle.model.loop import Loop
from treadle.text import read_text

FOLDER = ".treadle/loops"
MAX_BYTES = 2**20


def loop_names(root: Path) -> list[str]:
    return sorted(path.stem for path in (root / FOLDER).glob("*.md") if not path.name.startswith("."))


def loop_file(name: str) -> str:
    if not re.fullmatch(r"\w[\w-]*(\.[\w-]+)*", name) or name.endswith(".lock"):
        raise TreadleError(
            f"`{name}` cannot name a loop, because it becomes part of a branch name",
            "use letters, digits, - and _",
            file=f"{FOLDER}/{name}.md",
        )
    return f"{FOLDER}/{name}.md"


def load_loop(root: Path, name: str) -> Loop:
    loop, secrets = _parsed(root, name), []
    for other in set(loop_names(root)) - {name}:
        with suppress(TreadleError):
            secrets += _parsed(root, other).secret_names
    schema = read_text(root / loop.schema, loop.schema, MAX_BYTES) if loop.schema else ""
    return replace(loop, schema_text=schema, other_secrets=tuple(sorted(secrets)))


def _parsed(root: Path, name: str) -> Loop:
    from treadle.config.keys import parse_loop

    file = loop_file(name)
    return parse_loop(read_text(root / file, file, MAX_BYTES), name, file)
