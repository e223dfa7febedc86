"""Shell scripts that `init` puts in a loop's folder. They need no Treadle, so a person can run and edit them."""

from collections.abc import Mapping
from pathlib import Path


def script(name: str, words: Mapping[str, str] | None = None) -> str:
    """A script's text, with each word in the place of its `<name>`."""
    text = Path(__file__).with_name(f"{name}.sh").read_text(encoding="utf-8")
    for place, word in (words or {}).items():
        text = text.replace(f"<{place}>", word)
    return text
