"""What a `schedule` means: a cron line in the local time zone, or `every 30m`."""

import unicodedata
from datetime import datetime, tzinfo
from typing import NamedTuple

from cronsim import CronSim, CronSimError
from tzlocal import get_localzone

from treadle.config.values import typed
from treadle.model.loop import Loop, Seconds

_NICKNAMES = {
    "hourly": "0 * * * *",
    "daily": "0 0 * * *",
    "midnight": "0 0 * * *",
    "weekly": "0 0 * * 0",
    "monthly": "0 0 1 * *",
    "yearly": "0 0 1 1 *",
    "annually": "0 0 1 1 *",
}
_FIX = 'write a cron line such as "0 3 * * 1-5" (minute, hour, day, month, weekday), or `every 30m`'
_ON_TIME = 600.0


class Every(NamedTuple):
    seconds: float

    def first(self, written: float) -> float:
        return written

    def after(self, time: float) -> float:
        return time + self.seconds

    def following(self, due: float, now: float) -> float:
        """When the next start is due.

        A start that is a little late keeps the rhythm; one that was missed begins a new one.
        """
        return self.after(due if now - due < min(self.seconds, _ON_TIME) else now)


class Cron(NamedTuple):
    line: str
    zone: tzinfo

    def first(self, written: float) -> float:
        return self.after(written // 60 * 60 - 1)

    def after(self, time: float) -> float:
        # Asked during a repeated hour, cronsim may answer with that hour's first pass.
        moments = (moment.timestamp() for moment in CronSim(self.line, datetime.fromtimestamp(time, self.zone)))
        return next(moment for moment in moments if moment > time)

    def following(self, due: float, now: float) -> float:
        return self.after(now)


def times_of(loop: Loop) -> Every | Cron | None:
    if not loop.schedule:
        return None
    words = unicodedata.normalize("NFKC", loop.schedule).lower().split()
    if words[:1] == ["every"]:
        return _every(loop, " ".join(words[1:]))
    line = _NICKNAMES.get(" ".join(words).removeprefix("@"), " ".join(words))
    if len(line.split()) != 5:
        raise loop.error("schedule", f"`{loop.schedule}` is neither five cron fields nor `every` and a duration", _FIX)
    try:
        next(CronSim(line, datetime(2000, 1, 1)))
    except (CronSimError, StopIteration) as error:
        cause = str(error).lower() or "no date matches it"
        raise loop.error("schedule", f"`{loop.schedule}` is not a usable cron line: {cause}", _FIX) from None
    try:
        return Cron(line, get_localzone())
    except (LookupError, ValueError):
        message = "a cron line needs this machine's time zone, and its name cannot be found"
        raise loop.error("schedule", message, "set TZ to a name such as Asia/Tokyo") from None


def _every(loop: Loop, duration: str) -> Every:
    try:
        # A bare number would be seconds, and whoever writes `every 30` rarely means that.
        if duration[-1:].isalpha() and (seconds := typed(duration, Seconds)) >= 1:
            return Every(seconds)
    except ValueError:
        pass
    fix = "write a second or more with its unit, such as `every 30m`, `every 1h30m` or `every 1d`"
    raise loop.error("schedule", f"`{loop.schedule}` names no duration", fix)
