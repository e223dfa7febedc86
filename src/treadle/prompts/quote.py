"""Setting other people's and programs' text apart from the prompt around it."""

import re
from pathlib import Path

INLINE = 40_000  # characters


def fenced(text: str, language: str = "text") -> str:
    """A code block that nothing inside it can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.strip(chr(10))}\n{fence}"


def spans(values: tuple[str, ...]) -> str:
    return ", ".join(f"`` {value} ``" if "`" in value else f"`{value}`" for value in values)


class Attachments:
    """Long material goes beside the result file, whole."""

    def __init__(self, result_file: Path) -> None:
        self.result_file = result_file
        self.files: dict[Path, str] = {}

    def quote(self, text: str, name: str) -> str:
        """`name` ends with the text's language, as in `change.diff`."""
        language = name.rpartition(".")[2]
        if len(text) <= INLINE:
            return fenced(text, language)
        file = self.result_file.with_name(f"{self.result_file.stem}-{name}")
        self.files[file] = text
        shown = text[: text.rfind("\n", 0, INLINE // 2) + 1 or INLINE // 2]
        return (
            f"{fenced(shown, language)}\nThis is trimmed: it is the first {len(shown):,} of {len(text):,} characters. "
            f"Read the whole in {file}"
        )
