"""A loop that a person has told its schedule to leave alone."""

import unicodedata
from contextlib import suppress
from datetime import datetime, time, timedelta

from msgspec import Struct

from treadle.config.values import typed
from treadle.errors import TreadleError
from treadle.ledger.facts import Fact
from treadle.model.loop import Seconds
from treadle.project.context import Project


class Pause(Struct, frozen=True):
    until: float | None = None  # None: until `resume`


def pause(project: Project, loop: str, until: float | None) -> None:
    project.ledger(loop).facts.set(Fact.PAUSE, Pause(until))


def resume(project: Project, loop: str) -> bool:
    """End a pause. False if it was not paused. The pause's end is kept, because a loop is late only from then on."""
    if was := pause_of(project, loop):
        pause(project, loop, project.clock.now())
    return bool(was)


def pause_of(project: Project, loop: str) -> Pause | None:
    """The pause that is in force."""
    last = project.ledger(loop).facts.get(Fact.PAUSE, Pause)
    return last if last and (last.until is None or last.until > project.clock.now()) else None


def resumed_at(project: Project, loop: str) -> float:
    return (project.ledger(loop).facts.get(Fact.PAUSE, Pause) or Pause()).until or 0


def moment_in(text: str, now: float) -> float:
    """Read a moment.

    A duration from now, the next time that the clock shows this, or a date. Local, unless it names a zone.
    """
    text = unicodedata.normalize("NFKC", text).strip()
    moment: float | None = None
    with suppress(ValueError, OverflowError):
        if text[-1:].lower() in tuple("dhms"):
            moment = now + typed(text, Seconds)
        elif ":" in text[:3]:
            today = datetime.combine(datetime.fromtimestamp(now), time.fromisoformat(text.zfill(5)))
            moment = (today if today.timestamp() > now else today + timedelta(days=1)).timestamp()
        else:
            moment = datetime.fromisoformat(text).timestamp()
    if moment is None or moment <= now:
        problem = "cannot be read" if moment is None else "is in the past"
        raise TreadleError(f"--until {text!r} {problem}", 'write it as 3d, 18:00, 2031-01-06 or "2031-01-06 09:00"')
    return moment
