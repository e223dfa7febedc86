"""The workflow that runs a loop in Actions, through Treadle's own action."""

import json
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from urllib.parse import unquote, urlsplit

from treadle.errors import TreadleError
from treadle.forges.address import GITHUB, Address, named, of_origin
from treadle.git.repo import Repo

_KEYS = {
    "claude": ("CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_API_KEY"),
    "codex": ("CODEX_API_KEY",),
    "gemini": ("GEMINI_API_KEY",),
}
_WORKFLOW = """\
# Runs Treadle each hour, and when you answer it. Delete this file if you run the loop elsewhere.
on: {{schedule: [cron: "17 * * * *"], issues: {{}}, issue_comment: {{types: [created]}}, workflow_dispatch: {{}}}}
concurrency: treadle
permissions: {{contents: write, issues: write, pull-requests: write, actions: read, checks: read, statuses: read}}
jobs:
  treadle:
    runs-on: ubuntu-latest
    steps:
      - uses: {action}
        with: {{loop: {loop}, token: "${{{{ secrets.TREADLE_TOKEN }}}}"}}
"""


def workflow_for(address: Address, loop: str, agent: str) -> tuple[str, str, list[str]]:
    """Give the file's path and text, and what the person has yet to do."""
    source, keys = _installed_from(), _KEYS.get(agent, ())
    # A name that is not known is never guessed outside the person's own account: that action would get their secrets.
    home, version = source or (address._replace(name="treadle"), "main")
    site = "" if address.kind == "github" else f"{home.site}/"
    text = _WORKFLOW.format(action=f"{site}{home.owner}/{home.name}/run@{version}", loop=json.dumps(loop))
    if keys:
        text += "        env:\n" + "".join(f"          {key}: ${{{{ secrets.{key} }}}}\n" for key in keys)
    to_do = [f"store the secret {' or '.join(keys)}" if keys else "give its last step the agent's key under `env`"]
    if address.kind == "github":
        to_do.append("allow Actions to create pull requests, or store a token as TREADLE_TOKEN")
    else:
        to_do.append("store a token as TREADLE_TOKEN")
    if not source:
        to_do.append(f"push Treadle to {home.url}, or correct `uses`")
    return f".{address.kind}/workflows/treadle.yml", text, to_do


def _installed_from() -> tuple[Address, str] | None:
    """Find the repository on GitHub that this copy came from, by itself or through a clone, and a version there."""
    with suppress(PackageNotFoundError, ValueError, LookupError, TreadleError, OSError):
        origin = json.loads(distribution("treadle").read_text("direct_url.json") or "")
        if "dir_info" in origin:
            clone = Repo.find(folder := Path(unquote(urlsplit(origin["url"]).path)))
            address = of_origin(clone) if clone.root == folder else None
            version = clone.merge_base("HEAD", "refs/remotes/origin/HEAD") or "main"
        else:
            address, version = named("github", origin["url"]), origin["vcs_info"]["commit_id"]
        if address and address.site == GITHUB:
            return address, version
    return None
