"""GitHub and GitHub Enterprise."""

import os
import re
import shutil
from collections.abc import Iterator
from datetime import datetime
from typing import Any, Literal, TypeVar

from msgspec import Struct, ValidationError, convert

from treadle.clock import Clock
from treadle.forges import wire
from treadle.forges.address import GITHUB, Address
from treadle.forges.api import Query
from treadle.forges.base import ForgeError, Issue, Labelling, Past, Pull, Remark, Review, Status
from treadle.forges.rest import RestForge
from treadle.process.tool import run_tool
from treadle.text import one_line

T = TypeVar("T")

# The two things that the REST API does not tell: when a body was edited, and who an app's token is.
EDITED = """query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { issue(number: $number) { lastEditedAt } }
}"""
VIEWER = "query { viewer { login } }"

_PAGE = {"per_page": 100}
_HEADERS = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
_VERDICTS: dict[str, Literal["approved", "changes", "comment"]] = {
    "APPROVED": "approved",
    "CHANGES_REQUESTED": "changes",
    "COMMENTED": "comment",
}
# Any other end, such as a cancelled run, is no fault of the change and no pass either.
_ENDS: dict[str | None, Literal["passed", "failed", "pending"]] = {
    **dict.fromkeys(("success", "neutral", "skipped"), "passed"),
    **dict.fromkeys(("failure", "error", "timed_out"), "failed"),
}
_TIMESTAMP = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ", re.MULTILINE)


class _Event(Struct):
    event: str
    created_at: datetime
    actor: wire.User | None = None
    label: wire.Label | None = None


class _Remark(Struct):
    id: int
    pull_request_review_id: int | None
    path: str
    body: str
    line: int | None = None
    original_line: int | None = None


class _Output(Struct):
    title: str | None = None
    summary: str | None = None
    text: str | None = None


class _App(Struct):
    slug: str = ""


class _Run(Struct):
    id: int
    name: str
    conclusion: str | None
    output: _Output
    app: _App | None = None


class _Runs(Struct):
    check_runs: list[_Run]


class _Status(Struct):
    context: str
    state: str
    description: str | None = None


class _Statuses(Struct):
    statuses: list[_Status]


class GitHub(RestForge):
    def __init__(self, address: Address, clock: Clock) -> None:
        super().__init__(address, clock, _token(address), "set GH_TOKEN, or run `gh auth login`", _HEADERS)

    def past(self, issue: Issue) -> Past:
        events = list(self._all(f"{self._repo}/issues/{issue.number}/events", list[_Event], {}))
        variables = {"owner": self.address.owner, "name": self.address.name, "number": issue.number}
        edited = self._query(EDITED, variables, ("repository", "issue", "lastEditedAt"), datetime | None)
        edits = [*([edited] if edited else []), *(event.created_at for event in events if event.event == "renamed")]
        labellings = (
            Labelling(wire.login(event.actor), event.label.name, event.created_at.timestamp())
            for event in events
            if event.event == "labeled" and event.label
        )
        # Times are in whole seconds, so an edit in the second of a labelling counts as the later one.
        return Past(tuple(labellings), max((edit.timestamp() + 0.5 for edit in edits), default=0))

    def pulls_from(self, branch: str) -> list[Pull]:
        pulls = self._own_pulls({"state": "all", "head": f"{self.address.owner}:{branch}"})
        return sorted((pull.plain() for pull in pulls if pull.head.ref == branch), key=lambda pull: pull.number)

    def reviews(self, number: int) -> list[Review]:
        path = f"{self._repo}/pulls/{number}"
        reviews = [r for r in self._all(f"{path}/reviews", list[wire.Review], {}) if r.state in _VERDICTS]
        remarks: dict[int | None, list[Remark]] = {}
        for item in self._all(f"{path}/comments", list[_Remark], {}) if reviews else ():
            remark = Remark(item.id, item.path, item.line or item.original_line, item.body)
            remarks.setdefault(item.pull_request_review_id, []).append(remark)
        return [
            Review(r.id, wire.login(r.user), _VERDICTS[r.state], r.body or "", tuple(remarks.get(r.id, ())))
            for r in reviews
        ]

    def statuses(self, commit: str) -> list[Status]:
        path, found = f"{self._repo}/commits/{commit}", []
        for run in (run for page in self._api.linked(f"{path}/check-runs", _Runs, _PAGE) for run in page.check_runs):
            detail = "\n".join(filter(None, (run.output.title, run.output.summary, run.output.text)))
            job = run.id if run.app and run.app.slug == "github-actions" else None
            found.append(Status(run.name, _ENDS.get(run.conclusion, "pending"), detail, job))
        for page in self._api.linked(f"{path}/status", _Statuses, _PAGE):
            found += [Status(s.context, _ENDS.get(s.state, "pending"), s.description or "") for s in page.statuses]
        return found

    def log(self, status: Status) -> str:
        return _TIMESTAMP.sub("", self._api.tail(f"{self._repo}/actions/jobs/{status.job}/logs")) if status.job else ""

    def merge(self, pull: Pull) -> str:
        allowed = self._repository
        method = "squash" if allowed.allow_squash_merge else "merge" if allowed.allow_merge_commit else "rebase"
        return self._merge("PUT", pull, {"sha": pull.head, "merge_method": method})

    def _all(self, path: str, page: type[list[T]], query: Query) -> Iterator[T]:
        return (item for items in self._api.linked(path, page, {**query, **_PAGE}) for item in items)

    def _comments(self, number: int) -> list[wire.Comment]:
        return list(self._all(f"{self._repo}/issues/{number}/comments", list[wire.Comment], {}))

    def _ask_who(self) -> str:
        try:
            return super()._ask_who()
        except ForgeError as error:
            if error.status != 403:
                raise
        login: str = self._query(VIEWER, {}, ("viewer", "login"), str)
        return login.removesuffix("[bot]") + "[bot]"

    def _query(self, query: str, variables: dict[str, Any], path: tuple[str, ...], kind: Any) -> Any:
        url = self.address.api.removesuffix("/v3") + "/graphql"
        reply = self._api.read(self._api.send("POST", url, body={"query": query, "variables": variables}), dict)
        try:
            value = None if reply.get("errors") else reply["data"]
            for key in path:
                value = value[key]  # type: ignore[index]
            return convert(value, kind)
        except (LookupError, TypeError, ValidationError):
            problem = f"{self.address.host} did not tell `{path[-1]}`: {one_line(str(reply.get('errors', reply)))}"
            raise ForgeError(problem, "let the token read issues, and run again") from None


def _token(address: Address) -> str:
    names = ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN") if address.site != GITHUB else ()
    for name in (*names, "GH_TOKEN", "GITHUB_TOKEN"):
        if token := os.environ.get(name, "").strip():
            return token
    if not shutil.which("gh"):
        return ""
    told = run_tool(["gh", "auth", "token", "--hostname", address.host], timeout=60)
    return "" if told.exit_code else told.stdout.decode(errors="replace").strip()
