"""Which repository on which forge, from the loop's `tasks` or from a git remote."""

import os
import re
from typing import NamedTuple

from treadle.errors import TreadleError
from treadle.git.repo import Repo

# A key under `tasks:`, which is also the name of a module here, and that module's class.
FORGES = {"github": "GitHub", "gitea": "Gitea"}
GITHUB = "https://github.com"
REMOTE = "origin"
_NAME = r"(?P<owner>\w[\w.-]*)/(?P<name>(?!\.+/?$)[\w.-]+?)(?:\.git)?/?"
_WEB = re.compile(
    rf"(?P<scheme>https?)://(?:[^/]*@)?(?P<host>[\w.-]+(?::\d{{1,5}})?)(?P<under>(?:/[\w.~-]+)*?)/{_NAME}", re.A
)
_SSH = re.compile(rf"(?:(?:ssh|git)://)?(?:[^/@]+@)?(?P<host>[\w.-]+)(?::\d+/|:/?|/){_NAME}", re.A)
# People with two accounts give github.com a second name in ~/.ssh/config.
_GITHUB_HOSTS = re.compile(r"((www|ssh)\.)?github\.com([-_][\w-]+)?|github([-_][\w-]+)?")
_OTHER_FORGES = re.compile(r"(^|\.)(gitlab|bitbucket|azure|visualstudio)\.")


class Address(NamedTuple):
    kind: str
    site: str  # such as https://github.com
    owner: str
    name: str

    @property
    def url(self) -> str:
        return f"{self.site}/{self.owner}/{self.name}"

    @property
    def host(self) -> str:
        return _host(self.site)

    @property
    def is_hosted(self) -> bool:
        """Whether GitHub itself runs the server."""
        return self.site == GITHUB or self.host.endswith(".ghe.com")

    @property
    def api(self) -> str:
        if self.kind == "gitea":
            return f"{self.site}/api/v1"
        if self.is_hosted:
            return f"https://api.{self.host}"
        return f"{self.site}/api/v3"


def named(kind: str, text: str) -> Address | None:
    """Read an address from a repository's URL or, for GitHub, from OWNER/REPO."""
    if kind == "github" and (found := re.fullmatch(_NAME, text, re.A)):
        return Address(kind, _usual_github(), found["owner"], found["name"])
    found = _WEB.fullmatch(text)
    if not found or (kind == "github" and found["under"]):
        return None
    return Address(kind, _site(found["scheme"], found["host"], found["under"]), found["owner"], found["name"])


def of_origin(repo: Repo) -> Address:
    url = origin_url(repo)
    if web := _WEB.fullmatch(url):
        site, found = _site(web["scheme"], web["host"], web["under"]), web
    elif ":" in url and (ssh := _SSH.fullmatch(url)):
        site, found = _site("https", ssh["host"], ""), ssh
    else:
        raise TreadleError(f"the remote `{REMOTE}` is not a repository on GitHub, Gitea or Forgejo", _POINT_ORIGIN)
    host = _host(site)
    if _OTHER_FORGES.search(host):
        raise TreadleError(f"Treadle cannot work with {host}", "use GitHub, Gitea or Forgejo, or `deliver: branch`")
    on_github = site == _usual_github() or host.startswith("github.") or host.endswith(".ghe.com")
    return Address("github" if on_github else "gitea", site, found["owner"], found["name"])


def origin_url(repo: Repo) -> str:
    if not (url := repo.config.get(f"remote.{REMOTE}.url")):
        raise TreadleError(f"this repository has no remote `{REMOTE}`", f"add it: `git remote add {REMOTE} URL`")
    return url


_POINT_ORIGIN = f"point it at the repository: `git remote set-url {REMOTE} URL`"


def site_in(variable: str) -> str:
    """Read a server's address, or just its host, from the environment."""
    given = os.environ.get(variable, "")
    return given and (given if "://" in given else f"https://{given}").rstrip("/").lower()


def _usual_github() -> str:
    """GitHub Actions sets the first of these, and users of `gh` the second. Gitea's jobs set the first to Gitea."""
    on_gitea = os.environ.get("GITEA_ACTIONS") or os.environ.get("FORGEJO_ACTIONS")
    return ("" if on_gitea else site_in("GITHUB_SERVER_URL")) or site_in("GH_HOST") or GITHUB


def _site(scheme: str, host: str, under: str) -> str:
    return GITHUB if _GITHUB_HOSTS.fullmatch(host.lower()) else f"{scheme}://{host.lower()}{under}"


def _host(site: str) -> str:
    return site.split("/")[2]
