"""GitHub and GitHub Enterprise."""

import os
import shutil
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import cached_property
from types import MappingProxyType
from typing import Any, Literal, TypeVar
from urllib.parse import quote

from msgspec import Struct, ValidationError, convert

from treadle.forges import wire
from treadle.forges.address import Address, site_in
from treadle.forges.api import Query, if_given
from treadle.forges.base import ForgeError, Issue, IssueHistory, Labelling, Pull, Queue, Remark, Review, Setting, Status
from treadle.forges.github_ci import PAGE, Checks
from treadle.forges.rest import RestForge
from treadle.process.clock import Clock
from treadle.process.tool import run_tool
from treadle.text import one_line

T = TypeVar("T")

# What the REST API does not tell: when a body was edited, who an app's token is, and what is in a merge queue.
EDITED = """query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { issue(number: $number) { lastEditedAt } }
}"""
VIEWER = "query { viewer { login } }"
QUEUE = """query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { id isMergeQueueEnabled isInMergeQueue } }
}"""
ENQUEUE = """mutation($id: ID!, $head: GitObjectID!) {
  enqueuePullRequest(input: {pullRequestId: $id, expectedHeadOid: $head}) { clientMutationId }
}"""
DEQUEUE = "mutation($id: ID!) { dequeuePullRequest(input: {id: $id}) { clientMutationId } }"
READY = "mutation($id: ID!) { markPullRequestReadyForReview(input: {pullRequestId: $id}) { clientMutationId } }"
DRAFT = "mutation($id: ID!) { convertPullRequestToDraft(input: {pullRequestId: $id}) { clientMutationId } }"

_ANSWERED = 200  # the status of a GraphQL reply that holds errors
_UNKNOWN_FIELD = 400  # given to one whose errors say that the server does not know the query
_NO_METHOD = "the repository's settings and the base's rules leave no way of merging"
_TOKENS, _ENTERPRISE_TOKENS = ("GH_TOKEN", "GITHUB_TOKEN"), ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")
_OWN_TOKEN = "store a personal or an app's token, and give it to Treadle as GH_TOKEN"
_HEADERS = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
_VERDICTS: dict[str, Literal["approved", "changes", "comment"]] = {
    "APPROVED": "approved",
    "CHANGES_REQUESTED": "changes",
    "COMMENTED": "comment",
}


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


class _Queued(Struct, rename="camel"):
    id: str
    is_merge_queue_enabled: bool
    is_in_merge_queue: bool


class _Required(Struct):
    context: str


class _Parameters(Struct):
    required_status_checks: list[_Required] = []
    required_approving_review_count: int = 0
    allowed_merge_methods: list[str] | None = None


class _Rule(Struct):
    type: str
    parameters: _Parameters | None = None


class _Contexts(Struct):
    contexts: list[str] = []


class _Protection(Struct):
    required_status_checks: _Contexts | None = None


class _Branch(Struct):
    protection: _Protection | None = None


class GitHub(RestForge):
    job_account = "github-actions[bot]"
    _by_author = "creator"
    _dependencies = "dependencies/blocked_by"
    _latest_first = MappingProxyType({"sort": "updated", "direction": "desc"})

    def __init__(self, address: Address, clock: Clock) -> None:
        name = "GH_TOKEN" if address.is_hosted or _is_home(address) else "GH_ENTERPRISE_TOKEN"
        fix = f"set {name}, or run `gh auth login --hostname {address.host}`"
        super().__init__(address, clock, _tokens(address), fix, _HEADERS)

    def past(self, issue: Issue) -> IssueHistory:
        events = list(self._all(f"{self._repo}/issues/{issue.number}/events", list[_Event], {}))
        edited = self._query(
            EDITED, self._about(issue.number), ("repository", "issue", "lastEditedAt"), datetime | None
        )
        edits = [*([edited] if edited else []), *(event.created_at for event in events if event.event == "renamed")]
        labellings = (
            Labelling(wire.login(event.actor), event.label.name, event.created_at.timestamp())
            for event in events
            if event.event == "labeled" and event.label
        )
        reopenings = ((e.created_at.timestamp(), wire.login(e.actor)) for e in events if e.event == "reopened")
        # Times are in whole seconds, so an edit in the second of a labelling counts as the later one.
        last_edit = max((edit.timestamp() + 0.5 for edit in edits), default=0)
        return IssueHistory(tuple(labellings), last_edit, *max(reopenings, default=(0.0, "")))

    def pulls_from(self, branch: str) -> list[Pull]:
        pulls = self._own_pulls({"state": "all", "head": f"{self.address.owner}:{branch}"})
        return sorted((pull.plain() for pull in pulls if pull.head.ref == branch), key=lambda pull: pull.number)

    def open_pull(self, branch: str, base: str, title: str, body: str, *, draft: bool = False) -> Pull:
        try:
            return self._open_pull(branch, base, title, body, draft=draft)
        except ForgeError as error:
            if not (draft and error.status == 422):
                raise
        return self._open_pull(branch, base, title, body)  # some plans have no drafts

    def set_draft(self, pull: Pull, draft: bool) -> str:
        query, name = (DRAFT, "convertPullRequestToDraft") if draft else (READY, "markPullRequestReadyForReview")
        try:
            self._query(query, {"id": self._queued(pull).id}, (name,), dict)
        except ForgeError as error:
            if error.status not in (_ANSWERED, _UNKNOWN_FIELD):
                raise
            return error.message
        return ""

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
        return self._checks.of(commit)

    def unstarted(self, pull: Pull, read: Callable[[str], bytes]) -> list[str]:
        return self._checks.unstarted(pull, read)

    def required_checks(self, branch: str) -> list[str]:
        found = if_given(lambda: self._api.get(f"{self._repo}/branches/{quote(branch, safe='')}", _Branch))
        protected = found and found.protection and found.protection.required_status_checks
        ruled = (c for rule in self._rules(branch) if rule.parameters for c in rule.parameters.required_status_checks)
        return [*(protected.contexts if protected else ()), *(check.context for check in ruled)]

    def log(self, status: Status, commit: str) -> str:
        return self._api.log(f"{self._repo}/actions/jobs/{status.job}/logs") if status.job else ""

    def merge(self, pull: Pull) -> str:
        if why := self._unseen_checks(pull):
            return why
        if any(rule.type == "merge_queue" for rule in self._rules(pull.base)):  # the token may be able to bypass it
            return f"{pull.base} has a merge queue, which GitHub does not offer for this pull request"
        method = self._merge_method(pull.base)
        return self._merge("PUT", pull, {"sha": pull.head, "merge_method": method}) if method else _NO_METHOD

    def queue(self, pull: Pull) -> Queue:
        try:
            found = self._queued(pull)
        except ForgeError as error:
            if error.status == _UNKNOWN_FIELD:  # a server from before merge queues
                return "none"
            raise
        if found.is_in_merge_queue:
            return "inside"
        return "outside" if found.is_merge_queue_enabled else "none"

    def enqueue(self, pull: Pull) -> str:
        if self.me() == self.job_account:
            return f"what a job's own token puts in the merge queue starts no workflow, and is dropped; {_OWN_TOKEN}"
        if why := self._unseen_checks(pull):
            return why
        try:
            self._query(ENQUEUE, {"id": self._queued(pull).id, "head": pull.head}, ("enqueuePullRequest",), dict)
        except ForgeError as error:
            if error.status != _ANSWERED:
                raise
            return "" if self.queue(pull) == "inside" else error.message  # the first reply may be lost
        return ""

    def dequeue(self, pull: Pull) -> None:
        self._query(DEQUEUE, {"id": self._queued(pull).id}, ("dequeuePullRequest",), dict)

    def settings(self, label: str | None, branch: str | None, base: str, *, merges: bool) -> Iterator[Setting]:
        yield from super().settings(label, branch, base, merges=merges)
        if not branch:
            return
        of_a_job, scopes = (
            self.me() == self.job_account,
            self._api.send("GET", self._repo).headers.get("x-oauth-scopes"),
        )
        if of_a_job:
            what = "CI waits for approval on each pull request, or never starts, and no workflow file can be pushed"
            yield Setting("warning", f"with a job's own token, {what}", _OWN_TOKEN)
        elif scopes and "workflow" not in scopes:
            yield Setting(
                "warning", "the token cannot push a change to a workflow file", "give it the scope `workflow`"
            )
        if self._checks.runs(tip := quote(base, safe="")) is None or self._checks.contexts(tip) is None:
            level: Literal["warning", "error"] = "error" if merges else "warning"
            message = "the token cannot see how CI ends, so no failure is fixed and nothing is merged"
            yield Setting(level, message, "let it read Actions and commit statuses")
        if self._checks.check_runs(tip) is None:
            message = "the token cannot read check runs, so those of apps other than Actions are not fixed"
            yield Setting("warning", message, "let it read checks; a fine-grained token cannot, and a classic one can")
        if barred := [rule.type for rule in self._rules(branch) if rule.type in ("creation", "update", "pull_request")]:
            fix = "leave `treadle/*` out of that ruleset, unless the token may bypass it"
            yield Setting("warning", f"a ruleset restricts pushes to the loop's branches ({', '.join(barred)})", fix)
        if merges and not self._merge_method(base):
            yield Setting("error", _NO_METHOD, "allow the same method, such as squashing, in both")
        for rule in self._rules(base) if merges else ():
            if rule.type == "merge_queue" and of_a_job:
                yield Setting("error", f"a job's own token cannot use the merge queue of {base}", _OWN_TOKEN)
            if rule.parameters and rule.parameters.required_approving_review_count:
                yield Setting("warning", f"{base} takes only approved pull requests", "approve each, or use `level: 2`")

    @cached_property
    def _checks(self) -> Checks:
        return Checks(self._api, self._repo)

    def _merge_method(self, base: str) -> str | None:
        """Choose the first method that the repository and each of the base's rules allow."""
        repository = self._repository
        allowed = {
            "squash": repository.allow_squash_merge,
            "merge": repository.allow_merge_commit,
            "rebase": repository.allow_rebase_merge,
        }
        for rule in self._rules(base):
            allowed["merge"] &= rule.type != "required_linear_history"
            if named := rule.parameters and rule.parameters.allowed_merge_methods:
                allowed = {method: is_allowed and method in named for method, is_allowed in allowed.items()}
        return next((method for method in allowed if allowed[method]), None)

    def _unseen_checks(self, pull: Pull) -> str:
        """Stand in for the checks that the token cannot read.

        A fine-grained token cannot read the checks of other apps, but GitHub sums them up.
        """
        if self._checks.check_runs(pull.head) is not None:
            return ""
        state = self._api.get(f"{self._repo}/pulls/{pull.number}", wire.Pull).mergeable_state
        doubtful = state in ("unstable", "blocked", "unknown")
        return f"GitHub calls it {state}, and the token cannot read its check runs" if doubtful else ""

    def _rules(self, branch: str) -> list[_Rule]:
        path = f"{self._repo}/rules/branches/{quote(branch, safe='')}"
        return if_given(lambda: list(self._all(path, list[_Rule], {}))) or []

    def _queued(self, pull: Pull) -> _Queued:
        found: _Queued = self._query(QUEUE, self._about(pull.number), ("repository", "pullRequest"), _Queued)
        return found

    def _about(self, number: int) -> dict[str, Any]:
        return {"owner": self.address.owner, "name": self.address.name, "number": number}

    def _all(self, path: str, page: type[list[T]], query: Query) -> Iterator[T]:
        return (item for items in self._api.linked(path, page, {**query, **PAGE}) for item in items)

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
            problem = f"{self.address.host} refused `{path[-1]}`: {one_line(str(reply.get('errors', reply)), 400)}"
            status = _UNKNOWN_FIELD if "undefinedField" in str(reply.get("errors")) else _ANSWERED
            raise ForgeError(problem, "let the token read issues and pull requests", status) from None


def _is_home(address: Address) -> bool:
    """Whether GH_TOKEN and GITHUB_TOKEN are for this server: the one whose job this is, or else GitHub's own."""
    return address.site == site if (site := site_in("GITHUB_SERVER_URL")) else address.is_hosted


def _tokens(address: Address) -> list[str]:
    """Find the tokens that are meant for this server. An app's ends after an hour, and the job's own then serves."""
    is_enterprise = not address.is_hosted and site_in("GH_HOST") in ("", address.site)
    names = [*(_ENTERPRISE_TOKENS if is_enterprise else ()), *(_TOKENS if _is_home(address) else ())]
    if tokens := list(dict.fromkeys(token for name in names if (token := os.environ.get(name, "").strip()))):
        return tokens if os.environ.get("GITHUB_ACTIONS") else tokens[:1]
    if not shutil.which("gh"):
        return []
    env = {name: value for name, value in os.environ.items() if name not in (*_TOKENS, *_ENTERPRISE_TOKENS)}
    told = run_tool(["gh", "auth", "token", "--hostname", address.host], env=env, timeout=60)
    return [] if told.exit_code else told.stdout.decode(errors="replace").split()[:1]
