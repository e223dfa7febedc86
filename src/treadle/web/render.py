"""Templates. Every value is escaped, and no template may mark one as safe."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode

import minijinja
import msgspec

from treadle.config.values import duration_text
from treadle.errors import TreadleError
from treadle.text import counted, printable

Query = Mapping[str, str]
_TEMPLATES = Path(__file__).parent / "templates"
_WORDS = {"needs_human": "needs you", "in_review": "in review"}


class Page(NamedTuple):
    template: str
    title: str
    values: dict[str, Any]


class Missing(TreadleError):
    """The address names something that does not exist."""


class Renderer:
    def __init__(self, prefix: str, repository: str) -> None:
        def link(path: str, **query: object) -> str:
            given = urlencode({key: value for key, value in query.items() if value not in (None, "")})
            return f"{prefix}/{path}" + (f"?{given}" if given else "")

        self._environment = minijinja.Environment(
            templates={file.stem: file.read_text(encoding="utf-8") for file in _TEMPLATES.glob("*.html")},
            auto_escape_callback=lambda _: True,
            undefined_behavior="strict",
            trim_blocks=True,
            lstrip_blocks=True,
            filters={
                "moment": _moment,
                "duration": duration_text,
                "dollars": _dollars,
                "word": _word,
                "thousands": "{:,}".format,
            },
            globals={"link": link, "counted": counted, "repository": printable(repository)},
        )

    def render(self, page: Page, notice: object = None) -> str:
        values = msgspec.to_builtins({**page.values, "title": page.title, "notice": notice, "page": page.template})
        # Controls that reorder text could make a diff read as something that it is not.
        return printable(self._environment.render_template(page.template, **values))


def number_in(query: Query, key: str) -> int | None:
    text = query.get(key, "")
    if text and not (text.isascii() and text.isdigit() and len(text) < 10 and int(text)):
        raise Missing(f"`{key}` must be a whole number, 1 or more")
    return int(text) if text else None


def _moment(at: float) -> str:
    then, today = time.localtime(at), time.localtime()
    day = "today" if then[:3] == today[:3] else "%a %d %b" if then.tm_year == today.tm_year else "%Y-%m-%d"
    return time.strftime(f"{day} %H:%M", then)


def _dollars(cost: float | None, estimate: bool = False) -> str:
    if cost is None:
        return "cost unknown"
    return (f"${cost:,.2f}" if cost >= 0.1 or not cost else f"${cost:.4f}") + (" (estimated)" if estimate else "")


def _word(code: str) -> str:
    return _WORDS.get(code, code.replace("_", " "))
