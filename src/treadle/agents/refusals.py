"""Telling a bad account, a usage limit and an outage apart. Only a client's error channel is ever passed in."""

import re

from treadle.model.attempt import Trouble
from treadle.text import one_line

_NO_CREDIT = re.compile(
    r"credit balance|insufficient[ _](quota|balance|credits?|funds)|quota exceeded\. check your plan", re.I
)
_NO_LOGIN = re.compile(
    r"(invalid|incorrect|missing)[ _]api[ _]key|api key (not valid|expired|is missing)|missing environment variable"
    r"|not logged in|(log|sign) in again|failed to authenticate|ProviderAuthError",
    re.I,
)
_NO_MODEL = re.compile(r"model[ _]?not[ _]?found|\bmodels?\b.{0,80}\b(not found|does not exist|is not supported)", re.I)
_LIMIT = re.compile(r"(usage|rate|hour|weekly)[ _-]limit|hit your [\w ]{0,20}limit|daily quota|too many requests", re.I)
_OUTAGE = re.compile(
    r"high demand|overloaded|at capacity|internal server error|(unable to|cannot) connect|connection (error|failed)"
    r"|waiting for network|stream disconnected|fetch failed|error sending request|timed out|ECONN|ENOTFOUND",
    re.I,
)


def refusal(program: str, login: str, words: str, status: int | None = None) -> Trouble | None:
    """Tell from a client's error why it could not work at all.

    None for an error that the task may have caused, such as too long a prompt. `login` says how to log in.
    """
    message = one_line(words, 600)
    if status == 402 or _NO_CREDIT.search(message):
        return Trouble("setup", f"`{program}` has no credit: {message}", "add credit to the account, then run again")
    if status in (401, 403) or _NO_LOGIN.search(message):
        return Trouble("setup", f"`{program}` cannot use its account: {message}", login)
    if status == 404 or _NO_MODEL.search(message):
        return Trouble("setup", f"`{program}` cannot use the model: {message}", "correct `model` in the loop file")
    if status == 429 or (not status and _LIMIT.search(message)):
        return Trouble("limit", message)
    if (status == 408 or status >= 500) if status else _OUTAGE.search(message):
        return Trouble("outage", message)
    return None
