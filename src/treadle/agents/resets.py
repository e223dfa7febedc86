"""When a usage limit ends, from the words in which a client reports it."""

import re
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_JUST_PASSED = 3600  # a time of day so recent is a reset that is overdue, not tomorrow's

_EPOCH = re.compile(r"limit reached\|(\d{10})\b")
_AMOUNT = r"(\d{1,9}(?:\.\d+)?) ?(days?|hours?|minutes?|mins?|seconds?|secs?|[dhms])(?![a-z])"
_LEAD = r"\b(?:again|retry|resets?)"
_DELAY = re.compile(rf"{_LEAD} (?:in|after) ((?:{_AMOUNT}(?:,? (?:and )?)?)+)", re.I)
_TIME = re.compile(
    rf"{_LEAD} (?:at |on )?"
    rf"(?:(?P<month>{'|'.join(_MONTHS)})[a-z]* (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?:(?P<year>\d{{4}}),? )?(?:at )?)?"
    r"(?P<hour>\d\d?)(?=:\d\d|\s?[ap]m)(?::(?P<minute>\d\d))?(?:\s?(?P<half>[ap])m)?(?: \((?P<zone>[\w/+-]+)\))?",
    re.I,
)


def reset_time(message: str, now: float) -> float | None:
    """Read when a limit ends. None where the wording is not known. A time with no zone is this machine's."""
    if epoch := _EPOCH.search(message):
        return float(epoch[1])
    if delay := _DELAY.search(message):
        amounts = re.findall(_AMOUNT, delay[1].lower())
        return now + sum(float(number) * _SECONDS[unit[0]] for number, unit in amounts)
    try:
        return _moment(stated, now) if (stated := _TIME.search(message)) else None
    except (ValueError, LookupError, OSError):  # no such date, or no such zone
        return None


def _moment(stated: re.Match[str], now: float) -> float:
    today = datetime.fromtimestamp(now, ZoneInfo(stated["zone"]) if stated["zone"] else None)
    hour = int(stated["hour"])
    if stated["half"]:
        hour = hour % 12 + (12 if stated["half"].lower() == "p" else 0)
    at = today.replace(hour=hour, minute=int(stated["minute"] or 0), second=0, microsecond=0)
    if not stated["month"]:
        times = ((at + timedelta(days=days)).timestamp() for days in (-1, 0, 1))
        return next(time for time in times if time > now - _JUST_PASSED)
    month = _MONTHS.index(stated["month"].lower()) + 1
    year = int(stated["year"] or today.year + round((today.month - month) / 12))
    return at.replace(year=year, month=month, day=int(stated["day"])).timestamp()
