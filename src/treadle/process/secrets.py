"""What children may not see, and what logs may not show."""

import json
import os
import re
import threading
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
_SECRET_NAME = re.compile(
    r"(?i)(KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|WEBHOOK(_URL)?|_KEY_BASE"
    r"|(?<![a-z])(PAT|PASS|PW|AUTH|SALT|PEPPER)|_PWD)(_?\d+)?$"
)
_PUBLIC_NAME = re.compile(r"(?i)PUBLI|(?<![a-z])(ID|SHA\d*|COMMIT|REV|HASH|CHECKSUM)$")
_RUN = re.compile(r"[A-Za-z0-9]{16,}")
# What people write where a real secret is still to come, or where none is needed.
_PLACEHOLDER = re.compile(
    r"(?i)(?:pass(?:word|wd)?|secret|postgres(?:ql)?|mysql|redis|mongo|minio|admin|root|user|guest|change|replace|me"
    r"|example|sample|dummy|fake|placeholder|your|my|here|api|key|token|test(?:ing)?|dev(?:elopment)?|local(?:host)?"
    r"|production|default|disabled|enabled|required|optional|not|set|x|[\W_]|\d{1,4}+(?!\d)|12345\d*)++"
)
_SECRET_SHAPE = (
    r"sk-(?:ant|proj)-[\w-]{20,}|gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{40,}|glpat-[\w-]{20,}"
    r"|xox[abprs]-[\w-]{20,}|AKIA[A-Z0-9]{16}|AIza[\w-]{35}"
)
_URL_PASSWORD = re.compile(r"://[^/:@\s]*:([^/@\s]+)@")
_NEEDED = {"HOME", "PATH", "USER", "LOGNAME", "HOSTNAME"}
_SHORTEST = 8
_HIDDEN = "[masked]"
_LEARNING = threading.Lock()


def own_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not _GIT_LOCATION.fullmatch(name)}


def child_environment(loop: Loop | None = None) -> dict[str, str]:
    """The environment without the tokens of forges and alerts, and the variables that alerts are made of."""
    own = set(loop.secret_names if loop else ()) - _NEEDED
    return {name: value for name, value in own_environment().items() if not (_WITHHELD.fullmatch(name) or name in own)}


def secrets_in(name: str, value: str, *, private: bool = True) -> list[str]:
    """The parts of a value that are secret, by its name or by their look. `private`: it is from a file of secrets."""
    found = _URL_PASSWORD.findall(value)
    if _SECRET_NAME.search(name) or _WITHHELD.fullmatch(name):
        found += [line for line in value.splitlines() if not line.startswith("-----")]
    elif not _PUBLIC_NAME.search(name) and not value.startswith(("/", "~", ".")):
        # The environment is full of hashes and ids, which are no secret unless they stand in an address.
        runs = [run for run in _RUN.findall(value) if private or "@" in value or not run.islower()]
        found += filter(_looks_random, runs)
    return [secret for secret in found if len(secret) >= _SHORTEST]


def _looks_random(run: str) -> bool:
    if run.startswith("eyJhbGci"):  # the start of every JSON web token
        return False
    return len(re.findall(r"\d\D", run)) >= 3 or len(re.findall(r"\d\D|[a-z][A-Z]", run)) > len(run) / 5


def is_placeholder(name: str, value: str) -> bool:
    """Whether honest code may well hold a value, although its name says that it is secret."""
    a_field = re.fullmatch(r"(?i)(?!.*(api|secret|private|access)).*key", name) and re.fullmatch(r"[a-z_.:]+", value)
    return bool(a_field or _PLACEHOLDER.fullmatch(value)) or value.startswith(("$", "<", "~/")) or os.path.exists(value)


class Mask:
    """Hides the values of secret-looking variables, and strings shaped like well-known tokens."""

    def __init__(self, variables: Iterable[tuple[str, str]] = ()) -> None:
        self.names: dict[str, str] = {}  # by the value
        self._values: list[str] = []
        self.learn(os.environ.items(), private=False)
        self.learn(variables)

    def learn(self, variables: Iterable[tuple[str, str]], *, private: bool = True) -> None:
        """Hide these too. None is forgotten: a key that has been replaced may still work."""
        found = ((name, secret) for name, value in variables for secret in secrets_in(name, value, private=private))
        # Never changed in place, since other threads are reading.
        with _LEARNING:
            self.names = self.names | {form: name for name, s in found for form in (s, json.dumps(s)[1:-1])}
            self._values = sorted(self.names, key=len, reverse=True)

    def data(self, data: bytes) -> bytes:
        for value in self._values:
            data = data.replace(os.fsencode(value), _HIDDEN.encode())
        return re.sub(_SECRET_SHAPE.encode(), _HIDDEN.encode(), data)

    def text(self, text: str) -> str:
        """Text that can be encoded. It may be megabytes long, so it is copied only where something is hidden."""
        for value in self._values:
            text = text.replace(value, _HIDDEN)
        return re.sub("[\ud800-\udfff]", "?", re.sub(_SECRET_SHAPE, _HIDDEN, text, flags=re.ASCII))
