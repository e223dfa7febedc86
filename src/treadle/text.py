"""Reading people's files, and making other programs' text safe and short."""

import json
import re
import shlex
import time
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import filterfalse
from pathlib import Path

from treadle.errors import TreadleError
from treadle.i18n import plural, tr

MAX_FILE_BYTES = 64 * 2**20
MAX_NESTING = 50

_ESCAPES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)")
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")
_UNSEEN = r"[\xad\u200b\u200e\u200f\u2028\u2029\u2060\ufeff\U000e0000-\U000e007f]"
_FAILURE = re.compile(
    r"^E {2}|FAIL|ERROR|Error\b|\berror[:\[]|\bfailed\b|panic|^\s*not ok|^\s*Failure:|Traceback|[✕✗]"
    r"|[:)]\d*:?\s+(- )?error\b|\[error\]"  # ESLint, tsc and GitHub Actions
)
_CAUSE = re.compile(r"^\s*\w+(Error|Exception)\b|^error[:\[]|^panic:|panicked at")
# A test that has begun or passed may have any of those words in its name. TAP's `error: |-` only opens a block.
_NO_FAILURE = re.compile(r"^\s*(=== [A-Z]+ |--- (PASS|SKIP)|ok |[✓✔]|error: \|-$)|\.\.\. (ok|ignored)$| PASSED\b")


def read_text(path: Path, name: str, limit: int = MAX_FILE_BYTES) -> str:
    """The text of a file, with its line ends as they are. `name` is what errors call it."""
    try:
        if path.stat().st_size > limit:
            raise TreadleError(f"the file is larger than {limit // 2**20} MB", "split it", file=name)
        return decode(path.read_bytes(), name)
    except OSError as error:
        raise TreadleError(f"cannot be read: {error.strerror}", "create it, or correct the path", file=name) from None


def decode(content: bytes, name: str) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise TreadleError("this is not UTF-8 text", "save the file as UTF-8", file=name, line=line) from None


def tail_of(path: Path, size: int) -> str:
    """The last `size` bytes of a file, or nothing if it cannot be read."""
    try:
        with path.open("rb") as stream:
            stream.seek(max(0, path.stat().st_size - size))
            return stream.read(size).decode(errors="replace")
    except OSError:
        return ""


def printable(text: str) -> str:
    """Text that cannot steer a terminal."""
    return _CONTROLS.sub("\ufffd", _ESCAPES.sub("", text).replace("\r\n", "\n").replace("\r", "\n"))


def visible(text: str) -> str:
    """Make text printable, with a mark for each character that would otherwise not be seen, such as ␛ and ␍."""

    def mark(found: re.Match[str]) -> str:
        code = ord(found[0])
        return chr(0x2400 + code) if code < 32 else f"<U+{code:04X}>"

    return re.sub(f"{_CONTROLS.pattern}|{_UNSEEN}", mark, text)


def one_line(text: str, limit: int = 200) -> str:
    line = re.sub(r"[\n\t ]+", " ", printable(text[: limit * 8])).strip()
    return line if len(line) <= limit else line[: limit - 1] + "…"


def gist(detail: str, limit: int = 300) -> str:
    """The first line of an explanation and, where a command's output is below it, the line of that which says most."""
    first, *output = printable(detail[:20_000]).split("\n")
    output = list(filterfalse(_NO_FAILURE.search, output)) if " exited " in first else []
    telling = [line[1:] for line in output if line.startswith("E  ")]
    telling = (
        telling
        or [line for line in output if _CAUSE.search(line)]
        or [line for line in output if _FAILURE.search(line)]
    )
    if telling and telling[0].rstrip().endswith(":"):  # as `Error:` does, above the line that explains
        below = output[next(at for at, line in enumerate(output) if line.endswith(telling[0])) + 1 :]
        telling[0] += " " + next((line for line in below if any(map(str.isalpha, line))), "")
    telling = telling or [line for line in reversed(output) if any(map(str.isalpha, line))]
    return one_line(f"{first}: {telling[0]}" if telling else first, limit)


def listed(items: Sequence[str], most: int = 10) -> str:
    shown = ", ".join(one_line(item.replace("\n", "\\n")) for item in items[:most])
    return tr("{shown} and {n} more", shown=shown, n=len(items) - most) if len(items) > most else shown


def columns(rows: Sequence[Sequence[str]], gap: str = "  ") -> list[str]:
    """Lines whose cells start below each other in a terminal, where a Japanese character is two wide."""
    from rich.cells import cell_len, set_cell_size

    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    return [gap.join(map(set_cell_size, row, widths)).rstrip() for row in rows]


def counted(number: int, noun: str) -> str:
    return plural(f"{{n}} {noun}", f"{{n}} {noun}s", number)


def dollars(cost: float | None, estimate: bool = False) -> str:
    if cost is None:
        return tr("cost unknown")
    amount = f"${cost:.4f}" if 0 < cost < 0.1 else f"${cost:,.2f}"
    return tr("{amount} (estimated)", amount=amount) if estimate else amount


def moment(at: float) -> str:
    """A date and a time of day, in the form that reads the same in every language."""
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(at))


def slug(title: str) -> str:
    """An id in the title's own script."""
    letters = unicodedata.normalize("NFKC", title[:400]).lower()
    words = "".join(c if unicodedata.category(c)[0] in "LNM" else " " for c in letters).split()
    return "-".join(words)[:60].rstrip("-") or "task"


def titled(task: str, title: str) -> str:
    """The title is left out where the id says the same."""
    return task if task == slug(title) and len(title) <= len(task) + 3 else f"{task}: {one_line(title, 100)}"


def indented(text: str, margin: int = 4) -> str:
    return "\n".join(" " * margin + line for line in printable(text).split("\n"))


def as_command(pasted: str) -> str:
    """Make typed text a command.

    A shell takes a no-break space for a letter, and `! COMMAND` would then always pass.
    """
    return pasted.replace("\u00a0", " ")


def words_of(command: str) -> list[str]:
    """A command's words and operators, near enough to see which files it names."""
    lexer = shlex.shlex(command.replace("\n", " ; "), posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        return list(lexer)
    except ValueError:
        return command.split()


def excerpt(output: str, limit: int = 6000) -> str:
    """Output cut to about `limit` characters: its start, its end, and the lines between that report a failure."""
    output = printable(output).strip()
    if len(output) <= limit:
        return output
    head, tail = limit // 8, limit // 2
    head = max(output.rfind("\n", head // 2, head), 0) or head  # whole lines, unless they are very long
    tail -= output[-tail : -tail // 2].find("\n") + 1
    middle = list(filterfalse(_NO_FAILURE.search, output[head:-tail].split("\n")))
    room = limit - head - tail
    kept: list[str] = []
    for number, line in enumerate(middle):
        if found := _FAILURE.search(line):
            start = max(0, found.start() - 100)
            following = [
                after[:200] for after in filter(None, middle[number + 1 : number + 2]) if not _FAILURE.search(after)
            ]
            piece = "\n".join([line[start : start + 300], *following])
            if piece not in kept:
                kept.append(piece)
                room -= len(piece)
            if room <= 0:
                break
    cut = f"[trimmed from {len(output):,} characters]"
    return "\n".join([output[:head], cut, *kept, *(["[trimmed]"] if kept else []), output[-tail:]])


def json_line(value: object) -> str:
    """Write JSON as one line, also to a reader that breaks lines where Unicode does."""
    return re.sub("[\x85\u2028\u2029]", lambda mark: f"\\u{ord(mark[0]):04x}", json.dumps(value, ensure_ascii=False))


def markdown_cell(text: str) -> str:
    """Text that stays text in one cell of a Markdown table."""
    escaped = re.sub(r"([\\`*\[\]<>|&~]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", printable(text).strip())
    return escaped.replace("\n", "<br>")


def code_span(value: str) -> str:
    ticks = _backticks(value, 1)
    return f"{ticks} {value} {ticks}" if "`" in value else f"`{value}`"


def spans(values: Iterable[str]) -> str:
    return ", ".join(map(code_span, values))


def fenced(text: str, language: str = "text") -> str:
    """A code block that nothing inside it can close."""
    fence = _backticks(text, 3)
    return f"{fence}{language}\n{text.strip(chr(10))}\n{fence}"


def _backticks(text: str, fewest: int) -> str:
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", text))])
