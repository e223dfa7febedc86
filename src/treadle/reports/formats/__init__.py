"""A loop's results as text. In every format, what an agent or a user wrote stays text."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from treadle.reports.results import Results

FORMATS = {"md": "markdown", "json": "plain_json", "sarif": "sarif", "html": "page"}


def render(results: "Results", name: str) -> str:
    text: str = import_module(f"{__name__}.{FORMATS[name]}").render(results)
    return text
