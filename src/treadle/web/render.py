"""Templates. Every value is escaped, and no template may mark one as safe."""

import hashlib
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode

import minijinja
import msgspec
from msgspec import Struct

from treadle.config.values import duration_text
from treadle.errors import TreadleError
from treadle.i18n import plural, spoken, tr
from treadle.model import stops
from treadle.model.task import proof_in_words
from treadle.reports import plot, wording
from treadle.reports.landed import PROOFS
from treadle.text import counted, dollars, gist, moment, printable

Query = Mapping[str, str]
_TEMPLATES = Path(__file__).parent / "templates"


class Page(NamedTuple):
    template: str
    values: dict[str, Any]


class Place(Struct, frozen=True):
    """A loop, as addresses name it and as people do."""

    project: str | None  # None where only one is served
    loop: str
    name: str


class Missing(TreadleError):
    """The address names something that does not exist."""


class Renderer:
    def __init__(self, prefix: str, repository: str) -> None:
        def link(path: str, at: Place | None = None, **query: object) -> str:
            query = {"project": at.project, "loop": at.loop, **query} if at else query
            given = urlencode({key: value for key, value in query.items() if value not in (None, "")})
            return f"{prefix}/{path}" + (f"?{given}" if given else "")

        self._environment = minijinja.Environment(
            templates={file.stem: file.read_text(encoding="utf-8") for file in _TEMPLATES.glob("*.html")}
            | {"plot": plot.template()},
            auto_escape_callback=lambda _: True,
            undefined_behavior="strict",
            trim_blocks=True,
            lstrip_blocks=True,
            filters={
                "moment": _moment,
                "duration": duration_text,
                "dollars": dollars,
                "word": wording.word,
                "reason": wording.reason_words,
                "explained": wording.explained,
                "gist": gist,
                "ending": lambda stopped: stops.of(stopped).words,
                "proof": proof_in_words,
                "proof_meaning": lambda proof: tr(PROOFS[proof or "held"]),
                "standing": wording.standing_words,
                "size": wording.size_words,
                "measurement": wording.measurement_words,
                "flag": wording.flag_words,
                "withheld": wording.withheld_words,
                "tally": wording.tally,
                "cost": wording.cost_words,
                "spending": wording.spending_line,
                "thousands": "{:,}".format,
            },
            globals={
                "link": link,
                "key": _key,
                "from_afar": lambda command, at: wording.from_afar(command, at.project),
                "tr": tr,
                "counted": counted,
                "holds_up": lambda n: plural("holds up {n} task", "holds up {n} tasks", n),
                "headed_commits": wording.headed_commits,
                "total_line": lambda summaries: wording.total_line(list(summaries)),
                "repository": printable(repository),
            },
        )

    def render(self, page: Page, **shared: object) -> str:
        values = {**page.values, **shared, "page": page.template, "language": spoken()}
        # Controls that reorder text could make a page read as something that it is not.
        return printable(self._environment.render_template(page.template, **values))


def number_in(query: Query, key: str) -> int | None:
    text = query.get(key, "")
    if text and not (text.isascii() and text.isdigit() and len(text) < 10 and int(text)):
        raise Missing(f"`{key}` must be a whole number, 1 or more")
    return int(text) if text else None


def names_in(query: Query, key: str) -> list[str]:
    try:
        return msgspec.json.decode(query.get(key) or "[]", type=list[str])
    except msgspec.DecodeError:
        raise Missing(f"`{key}` must be a JSON list of ids") from None


def _key(at: Place, *names: str) -> str:
    """An element's id, which stays the same wherever on a page it moves."""
    return "k" + hashlib.sha256(repr((at.project, at.loop, names)).encode()).hexdigest()[:16]


def _moment(at: float) -> str:
    then, today = time.localtime(at), time.localtime()
    if then[:3] == today[:3]:
        return tr("today {time}", time=time.strftime("%H:%M", then))
    return moment(at)
