"""What GitHub's checks say of a commit. It takes three lists: workflow runs, check runs and commit statuses."""

import os
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import yaml
from msgspec import Struct

from treadle.forges.api import Api, Query
from treadle.forges.base import End, ForgeError, Pull, Status

T = TypeVar("T")

PAGE = {"per_page": 100}
# Any other end, such as a cancelled run, is no fault of the change and no pass either.
_ENDS: dict[str | None, End] = {
    "success": "passed",
    **dict.fromkeys(("neutral", "skipped"), "skipped"),
    **dict.fromkeys(("failure", "error", "timed_out"), "failed"),
}
_UNRUN = {"action_required": "awaits approval", "cancelled": "cancelled", "startup_failure": "could not start"}


class _Run(Struct):
    id: int
    workflow_id: int
    event: str
    name: str | None = None
    conclusion: str | None = None


class _Output(Struct):
    title: str | None = None
    summary: str | None = None
    text: str | None = None


class _App(Struct):
    slug: str = ""


class _Check(Struct):
    """A job is a check run too, with the same id."""

    id: int
    name: str
    conclusion: str | None = None
    output: _Output | None = None
    app: _App | None = None


class _Status(Struct):
    context: str
    state: str
    description: str | None = None


class _Workflow(Struct):
    name: str
    path: str
    state: str


class _Page(Struct):
    workflow_runs: list[_Run] = []
    jobs: list[_Check] = []
    check_runs: list[_Check] = []
    statuses: list[_Status] = []
    workflows: list[_Workflow] = []


class Checks:
    def __init__(self, api: Api, repo: str) -> None:
        self._api = api
        self._repo = repo

    def of(self, commit: str) -> list[Status]:
        runs, contexts = self.runs(commit), self.contexts(commit)
        jobs = {run.id: self._list(f"actions/runs/{run.id}/jobs", lambda page: page.jobs) or [] for run in runs or ()}
        found = [status for group in _by_workflow(runs or []) for status in _of_workflow(group, jobs)]
        known = {job.id for listed in jobs.values() for job in listed}
        others = sorted((c for c in self.check_runs(commit) or () if c.id not in known), key=lambda check: check.id)
        found += {(check.app and check.app.slug, check.name): _plain(check) for check in others}.values()
        found += (Status(s.context, _ENDS.get(s.state, "pending"), s.description or "") for s in contexts or ())
        unread = [name for name, listed in (("Actions", runs), ("commit statuses", contexts)) if listed is None]
        return [*found, *(Status(f"{name} (the token may not read them)", "pending") for name in unread)]

    def unstarted(self, pull: Pull, read: Callable[[str], bytes]) -> list[str]:
        seen = {run.event for run in self.runs(pull.head) or ()}
        workflows = self._list("actions/workflows", lambda page: page.workflows) or ()
        events = ((each.name, _events(read(each.path), pull)) for each in workflows if each.state == "active")
        return [name for name, starts in events if starts and not starts & seen]

    def runs(self, commit: str) -> list[_Run] | None:
        """These three give None where the token may not read that."""
        return self._list("actions/runs", lambda page: page.workflow_runs, {"head_sha": commit})

    def check_runs(self, commit: str) -> list[_Check] | None:
        return self._list(f"commits/{commit}/check-runs", lambda page: page.check_runs)

    def contexts(self, commit: str) -> list[_Status] | None:
        return self._list(f"commits/{commit}/status", lambda page: page.statuses)

    def _list(self, path: str, items: Callable[[_Page], list[T]], query: Query | None = None) -> list[T] | None:
        pages = self._api.linked(f"{self._repo}/{path}", _Page, {**(query or {}), **PAGE})
        try:
            return [item for page in pages for item in items(page)]
        except ForgeError as error:
            if error.status == 404 and path.startswith("actions/"):  # a server without Actions
                return []
            if error.status == 403:
                return None
            raise


def _by_workflow(runs: list[_Run]) -> Iterator[list[_Run]]:
    """Each workflow's runs for each event, the latest first. Treadle's own job would wait for itself."""
    runs = sorted((run for run in runs if str(run.id) != os.environ.get("GITHUB_RUN_ID")), key=lambda run: -run.id)
    groups: dict[tuple[int, str], list[_Run]] = {}
    replaced: set[int] = set()
    for run in sorted(runs, key=lambda run: run.conclusion == "skipped"):  # a skipped run replaces nothing
        if run.conclusion != "cancelled" or run.workflow_id not in replaced:
            groups.setdefault((run.workflow_id, run.event), []).append(run)
        replaced.add(run.workflow_id)
    return iter(groups.values())


def _of_workflow(runs: list[_Run], jobs: dict[int, list[_Check]]) -> list[Status]:
    latest, found = runs[0], []
    for job in jobs[latest.id]:
        tries = ((run, each) for run in runs for each in jobs[run.id] if each.name == job.name)
        if _ENDS.get(job.conclusion) == "skipped":  # nor does a skipped job
            ran = (pair for pair in tries if _ENDS.get(pair[1].conclusion) in ("passed", "failed"))
            run, ended = next(ran, (latest, job))
        else:
            run, ended = latest, job
        state = _ENDS.get(ended.conclusion, "pending")
        allowed = state == "failed" and run.conclusion == "success"  # by `continue-on-error`
        found.append(Status(job.name, "skipped" if allowed else state, job=str(ended.id)))
    end = _ENDS.get(latest.conclusion, "pending")
    if end in ("failed", "pending") and all(status.state in ("passed", "skipped") for status in found):
        why = _UNRUN.get(latest.conclusion or "", latest.conclusion or "under way")
        found.append(Status(f"{latest.name} ({why})", "pending"))
    return found


def _plain(check: _Check) -> Status:
    output = check.output or _Output()
    detail = "\n".join(filter(None, (output.title, output.summary, output.text)))
    return Status(check.name, _ENDS.get(check.conclusion, "pending"), detail)


def _events(workflow: bytes, pull: Pull) -> set[str]:
    """The events that start it for a change, if one of them is sure to for this one."""
    branches = {"push": pull.branch, "pull_request": pull.base}
    try:
        on: Any = yaml.load(workflow, yaml.BaseLoader)["on"]
        filters = on if isinstance(on, dict) else dict.fromkeys([on] if isinstance(on, str) else on)
        events = branches.keys() & filters.keys()
        return events if any(_lets_through(filters[event], branches[event]) for event in events) else set()
    except (yaml.YAMLError, LookupError, TypeError, RecursionError):
        return set()


def _lets_through(filters: Any, branch: str) -> bool:
    if not (filters and isinstance(filters, dict)):
        return True
    named = filters.get("branches", [])
    named = [named] if isinstance(named, str) else named
    return len(filters) == 1 and bool({branch, "**"} & set(named)) and not any(name[:1] == "!" for name in named)
