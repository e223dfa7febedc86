"""Setting other people's and programs' text apart from the prompt around it."""

from pathlib import Path

from treadle.text import fenced

INLINE = 40_000  # characters


class Attachments:
    """Long material goes beside the result file, whole."""

    def __init__(self, result_file: Path) -> None:
        self.result_file = result_file
        self.files: dict[Path, str] = {}

    def attach(self, text: str, name: str) -> Path:
        file = self.result_file.with_name(f"{self.result_file.stem}-{name}")
        self.files[file] = text
        return file

    def quote(self, text: str, name: str) -> str:
        """Quote a text in the prompt. `name` ends with the text's language, as in `change.diff`."""
        shown, notice = self._start_of(text, name)
        return fenced(shown, name.rpartition(".")[2]) + notice

    def bounded(self, text: str, name: str) -> str:
        return "".join(self._start_of(text, name))

    def _start_of(self, text: str, name: str) -> tuple[str, str]:
        if len(text) <= INLINE:
            return text, ""
        file = self.attach(text, name)
        shown = text[: text.rfind("\n", 0, INLINE // 2) + 1 or INLINE // 2]
        notice = (
            f"This is trimmed: it is the first {len(shown):,} of {len(text):,} characters. Read the whole in {file}"
        )
        return shown, f"\n{notice}"
