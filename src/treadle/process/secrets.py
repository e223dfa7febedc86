"""What children may not see, and what logs may not show."""

import json
import os
import re
from collections.abc import Iterable

from treadle.model.loop import Loop

# Whoever holds one of these can push, merge, send alerts or command workers in the user's name.
_WITHHELD = re.compile(
    r"(GH|GITHUB|GITEA|FORGEJO|GITLAB|GLAB|BITBUCKET|CI_JOB|ACTIONS)_\w*(TOKEN|PAT|PASSWORD)"
    r"|(SLACK|DISCORD|TELEGRAM|TEAMS|PUSHOVER|NTFY|PAGERDUTY|LINE_NOTIFY|HEALTHCHECKS)_\w*(TOKEN|WEBHOOK|URL|KEY)\w*"
    r"|APPRISE_\w+|TEMPORAL_(API_KEY|TLS_CLIENT_KEY_\w+|GRPC_META_\w+|CODEC_AUTH)"
)
# Git exports these to its hooks, and they would point every other git command at the wrong repository.
_GIT_LOCATION = re.compile(
    r"GIT_(DIR|COMMON_DIR|WORK_TREE|IMPLICIT_WORK_TREE|INDEX_FILE|PREFIX|NAMESPACE|OBJECT_DIRECTORY|SHALLOW_FILE"
    r"|ALTERNATE_OBJECT_DIRECTORIES|GRAFT_FILE|QUARANTINE_PATH|AUTHOR_DATE|CONFIG|\w+_PATHSPECS|EXTERNAL_DIFF)"
)
_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?|WEBHOOK(_URL)?|_PAT|_KEY_BASE)$", re.I)
_SECRET_SHAPE = (
    r"sk-(?:ant|proj)-[\w-]{20,}|gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{40,}|glpat-[\w-]{20,}"
    r"|xox[abprs]-[\w-]{20,}|AKIA[A-Z0-9]{16}|AIza[\w-]{35}"
)
_URL_PASSWORD = re.compile(r"://[^/:@\s]*:([^/@\s]+)@")
_NEEDED = {"HOME", "PATH", "USER", "LOGNAME", "HOSTNAME"}
_SHORTEST = 8
_HIDDEN = "[masked]"


def own_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not _GIT_LOCATION.fullmatch(name)}


def child_environment(loop: Loop | None = None) -> dict[str, str]:
    """Without the tokens of forges and alerts, and the variables that the loops' alerts are made of."""
    own = set(loop.secret_names if loop else ()) - _NEEDED
    return {name: value for name, value in own_environment().items() if not (_WITHHELD.fullmatch(name) or name in own)}


class Mask:
    """Hides the values of secret-looking variables, and strings shaped like well-known tokens."""

    def __init__(self, variables: Iterable[tuple[str, str]] = ()) -> None:
        values: set[str] = set()
        for name, value in (*os.environ.items(), *variables):
            secret = _SECRET_NAME.search(name) or _WITHHELD.fullmatch(name)
            values.update(value.splitlines() if secret else _URL_PASSWORD.findall(value))
        values = {form for value in values if len(value) >= _SHORTEST for form in (value, json.dumps(value)[1:-1])}
        self._values = sorted(values, key=len, reverse=True)

    def data(self, data: bytes) -> bytes:
        for value in self._values:
            data = data.replace(os.fsencode(value), _HIDDEN.encode())
        return re.sub(_SECRET_SHAPE.encode(), _HIDDEN.encode(), data)

    def text(self, text: str) -> str:
        """Text that can be encoded. It may be megabytes long, so it is copied only where something is hidden."""
        for value in self._values:
            text = text.replace(value, _HIDDEN)
        return re.sub("[\ud800-\udfff]", "?", re.sub(_SECRET_SHAPE, _HIDDEN, text, flags=re.ASCII))
