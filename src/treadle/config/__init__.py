"""Loop files: `.treadle/loops/NAME.md`."""

import re
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from treadle.errors import TreadleError
from treadle.model.loop import Loop
from treadle.text import read_text

FOLDER = ".treadle/loops"
MAX_BYTES = 2**20
_HERE = Path(__file__).parent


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


def load_loop(root: Path, name: str, kept_in: Path | None = None) -> Loop:
    """Read a loop's file. With a folder to keep what it has parsed, the next process need not load YAML."""
    loop, secrets = _parsed(root, name, kept_in), []
    for other in set(loop_names(root)) - {name}:
        with suppress(TreadleError):
            secrets += _parsed(root, other, kept_in).secret_names
    schema = read_text(root / loop.schema, loop.schema, MAX_BYTES) if loop.schema else ""
    return replace(loop, schema_text=schema, other_secrets=tuple(sorted(secrets)))


def _parsed(root: Path, name: str, kept_in: Path | None) -> Loop:
    file = loop_file(name)
    text = read_text(root / file, file, MAX_BYTES)
    parsed_by = [folder.stat().st_ctime_ns for folder in (_HERE, _HERE.with_name("model"), _HERE.parent)]
    with suppress(OSError, msgspec.DecodeError):
        if kept_in:
            was_text, was_by, loop = msgspec.json.decode(
                (kept_in / name).read_bytes(), type=tuple[str, list[int], Loop]
            )
            if (was_text, was_by) == (text, parsed_by):
                return loop
    from treadle.config.keys import parse_loop

    loop = parse_loop(text, name, file)
    with suppress(OSError):
        if kept_in:
            kept_in.mkdir(exist_ok=True)
            (kept_in / name).write_bytes(msgspec.json.encode((text, parsed_by, loop)))
    return loop
