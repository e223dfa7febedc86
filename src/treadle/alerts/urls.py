"""The URLs of `notify` and `ping`. Each is a secret once its variables are filled in, so no message quotes one."""

import os
import re
from typing import Any
from urllib.parse import urlsplit

from treadle.model.loop import Loop

_VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)\}", re.ASCII)


class Undelivered(Exception):
    """Why, in words that hold no secret."""


def unset_variables(loop: Loop) -> list[str]:
    return [name for name in dict.fromkeys(loop.secret_names) if not os.environ.get(name)]


def require_valid(loop: Loop) -> None:
    """Refuse an address that cannot be used.

    A variable that is not set is no error: the work can go on, and its alerts are kept.
    """
    for key, urls, check, fix in (
        ("notify", loop.notify, service_for, "write an Apprise URL, such as ntfys://ntfy.sh/TOPIC or ${NOTIFY_URL}"),
        ("ping", (loop.ping,) if loop.ping else (), monitor_for, "write a URL that starts with https://"),
    ):
        for number, url in enumerate(urls, 1):
            which = f"`{key}`" if len(urls) == 1 else f"URL {number} of `{key}`"
            if (url.startswith("$") and not _VARIABLE.match(url)) or "${" in _VARIABLE.sub("", url):
                raise loop.error(key, f"{which} has a variable that cannot be read", "write it as ${NAME}")
            try:
                if all(map(os.environ.get, _VARIABLE.findall(url))):
                    check(url)
            except Undelivered as problem:
                raise loop.error(key, f"{which} cannot be used: {problem}", fix) from None


def service_for(url: str) -> Any:
    import logging

    import apprise

    logging.getLogger("apprise").disabled = True  # its warnings quote URLs
    asset = apprise.AppriseAsset(app_id="Treadle", app_desc="Treadle")
    service = apprise.Apprise.instantiate(_filled(url), asset=asset)
    if service is None:
        raise Undelivered("Apprise knows no such service, or a part of the URL is missing")
    if not re.search(r"[?&]overflow=", _filled(url)):  # or a text that is too long for the service goes to it uncut
        service.overflow_mode = apprise.OverflowMode.TRUNCATE
    return service


def monitor_for(url: str) -> str:
    filled = _filled(url)
    try:
        parts = urlsplit(filled)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise Undelivered("it is not an http or https URL")
    return filled


def _filled(url: str) -> str:
    for name in _VARIABLE.findall(url):
        if not os.environ.get(name):
            raise Undelivered(f"${{{name}}} is not set")
    return _VARIABLE.sub(lambda found: os.environ[found[1]].strip(), url).strip()
