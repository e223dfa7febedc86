"""The standing rules in `.treadle/POLICY.md`, which reach every role's prompt."""

from collections.abc import Sequence
from pathlib import Path

from treadle.errors import TreadleError
from treadle.text import one_line, read_text

FILE = ".treadle/POLICY.md"
MAX_BYTES = 2**20


def read(root: Path) -> str:
    return "\n".join(read_text(root / FILE, FILE, MAX_BYTES).splitlines()).strip() if (root / FILE).exists() else ""


def add(root: Path, rules: Sequence[str]) -> list[str]:
    """Append the rules that are not there yet, and return them."""
    lines = [f"- {one_line(rule, MAX_BYTES)}" for rule in rules]
    if "- " in lines:
        raise TreadleError("the rule is empty", 'write it out: treadle policy add "Never log personal data"')
    present = read(root)
    new = [line for line in dict.fromkeys(lines) if line not in present.split("\n")]
    path = root / FILE
    path.parent.mkdir(exist_ok=True)
    saved = path.read_bytes() if path.exists() else b"# Policy\n\n"
    end = b"\r\n" if b"\r\n" in saved else b"\n"
    if new:
        unfinished = end if saved and not saved.endswith(b"\n") else b""
        path.write_bytes(saved + unfinished + b"".join(line.encode() + end for line in new))
    return [line[2:] for line in new]
