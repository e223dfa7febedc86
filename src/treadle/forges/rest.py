"""The part of the REST API that Gitea modelled on GitHub's."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice
from typing import TypeVar
from urllib.parse import quote

from treadle.errors import TreadleError
from treadle.forges import wire
from treadle.forges.address import Address
from treadle.forges.api import Api, Query, if_given
from treadle.forges.base import Comment, ForgeError, Issue, Pull, Queue, Setting
from treadle.process.clock import Clock

T = TypeVar("T")
_TRUST_LASTS = 300  # seconds for which an answer about write access is reused
_LATEST_PULLS = 1000
_NO_COMMENT = 2**53 - 1


class RestForge(ABC):
    _dependencies: str  # the path, under an issue, of those that block it
    _latest_first: Query
    _by_author: str  # the name of that filter on issues

    def __init__(
        self, address: Address, clock: Clock, tokens: list[str], token_fix: str, headers: dict[str, str]
    ) -> None:
        if not (tokens and re.fullmatch(r"[!-~]+", "".join(tokens))):
            problem = "holds a space or a character that no token has" if tokens else "is missing"
            raise TreadleError(f"the token for {address.host} {problem}", token_fix)
        self.address = address
        self._api = Api(address.api, tokens, headers, clock, token_fix)
        self._repo = f"/repos/{address.owner}/{address.name}"
        self._clock = clock
        self._writers: dict[str, tuple[float, bool]] = {}
        self._me: dict[str, str] = {}  # by token

    @property
    def token(self) -> str:
        return self._api.token

    def me(self) -> str:
        if self.token not in self._me:
            self._me[self.token] = self._ask_who()
        return self._me[self.token]

    def renew_token(self) -> bool:
        was = self.token
        self._api.send("GET", self._repo)
        return self.token != was

    def can_write(self, login: str) -> bool:
        asked, answer = self._writers.get(login, (0.0, False))
        if login and self._clock.now() - asked > _TRUST_LASTS:
            answer = self._ask_access(login)
            self._writers[login] = self._clock.now(), answer
        return answer

    def default_branch(self) -> str:
        return self._repository.default_branch

    def issues(self, label: str) -> list[Issue]:
        listed = self._all(f"{self._repo}/issues", list[wire.Issue], {"state": "open", "labels": label})
        issues = {item.number: item.plain() for item in listed if not item.pull_request}
        # Gitea ignores a label that it does not know, and then lists everything.
        return [issue for _, issue in sorted(issues.items()) if issue.open and issue.has(label)]

    def issue(self, number: int) -> Issue | None:
        try:
            issue = self._api.get(f"{self._repo}/issues/{number}", wire.Issue).plain()
        except ForgeError as error:
            if error.status in (404, 410):
                return None
            raise
        return issue if issue.number == number else None

    def open_issue(self, title: str, body: str, is_it: Callable[[Issue], bool]) -> Issue:
        def made() -> wire.Issue | None:
            listed = self._all(f"{self._repo}/issues", list[wire.Issue], {"state": "open", self._by_author: self.me()})
            return next((item for item in listed if wire.login(item.user) == self.me() and is_it(item.plain())), None)

        return (
            made() or self._api.create(f"{self._repo}/issues", {"title": title, "body": body}, wire.Issue, made)
        ).plain()

    def close_issue(self, number: int) -> None:
        self._api.send("PATCH", f"{self._repo}/issues/{number}", body={"state": "closed"})

    def blockers(self, issue: Issue) -> list[Issue]:
        path = f"{self._repo}/issues/{issue.number}/{self._dependencies}"
        listed = if_given(lambda: list(self._all(path, list[wire.Issue], {}))) if issue.may_be_blocked else None
        return [item.plain() for item in listed or () if item.state == "open"]

    def comments(self, number: int) -> list[Comment]:
        return [comment.plain() for comment in self._comments(number)]

    def add_comment(self, number: int, body: str) -> Comment:
        def made() -> wire.Comment | None:
            same = (c for c in self._comments(number) if c.plain().body.strip() == body.strip())
            return next((comment for comment in same if wire.login(comment.user) == self.me()), None)

        return self._api.create(f"{self._repo}/issues/{number}/comments", {"body": body}, wire.Comment, made).plain()

    def edit_comment(self, comment: int, body: str) -> bool:
        try:
            self._api.send("PATCH", f"{self._repo}/issues/comments/{comment}", body={"body": body})
        except ForgeError as error:
            if error.status == 404:
                return False
            raise
        return True

    def delete_comment(self, comment: int) -> bool:
        return bool(if_given(lambda: self._api.send("DELETE", f"{self._repo}/issues/comments/{comment}")))

    def pulls(self, prefix: str) -> list[Pull]:
        pulls = {pull.number: pull.plain() for pull in self._own_pulls({"state": "open"})}
        return [pull for _, pull in sorted(pulls.items()) if pull.branch.startswith(prefix)]

    def ended_pulls(self) -> Iterator[Pull]:
        return map(wire.Pull.plain, islice(self._own_pulls({"state": "closed", **self._latest_first}), _LATEST_PULLS))

    def pull(self, number: int) -> Pull:
        return self._api.get(f"{self._repo}/pulls/{number}", wire.Pull).plain()

    def _open_pull(self, branch: str, base: str, title: str, body: str, **more: object) -> Pull:
        def made() -> wire.Pull | None:
            return next((pull for pull in self._own_pulls({"state": "open"}) if pull.head.ref == branch), None)

        wanted = {"head": branch, "base": base, "title": title, "body": body, **more}
        return self._api.create(f"{self._repo}/pulls", wanted, wire.Pull, made).plain()

    def describe_pull(self, number: int, body: str) -> None:
        self._api.send("PATCH", f"{self._repo}/pulls/{number}", body={"body": body})

    def queue(self, pull: Pull) -> Queue:
        return "none"

    def enqueue(self, pull: Pull) -> str:
        raise AssertionError("this forge has no merge queue")

    def dequeue(self, pull: Pull) -> None:
        raise AssertionError("this forge has no merge queue")

    def settings(self, label: str | None, branch: str | None, base: str, *, merges: bool) -> Iterator[Setting]:
        repository, rights = self._repository, "let the token write contents, issues and pull requests"
        if repository.archived:
            yield Setting("error", "the repository is archived", "unarchive it")
        elif label and not repository.has_issues:
            yield Setting("error", "the repository has its issues turned off", "turn them on in its settings")
        elif branch and not repository.has_pull_requests:
            yield Setting("error", "the repository has pull requests turned off", "turn them on in its settings")
        else:
            # Each of these names what does not exist, so it can only fail, and how it fails is the answer.
            if label and (why := self._denial("PATCH", f"/issues/comments/{_NO_COMMENT}", {"body": "."})):
                yield Setting("error", f"the token cannot comment on issues: {why}", rights)
            if branch and (why := self._denial("POST", "/pulls", {"head": branch, "base": base, "title": "."})):
                fix = f"{rights}; for a job's own token, allow Actions to create pull requests in the settings"
                yield Setting("error", f"the token cannot open pull requests: {why}", fix)
        if label:
            labels = if_given(lambda: list(self._all(f"{self._repo}/labels", list[wire.Label], {})))
            if labels is not None and label.casefold() not in {each.name.casefold() for each in labels}:
                yield Setting("warning", f"the repository has no label `{label}` of its own", "create it on the forge")

    def _denial(self, method: str, path: str, body: object) -> str:
        try:
            self._api.send(method, self._repo + path, body=body, repeat=False)
        except ForgeError as error:
            return error.message if error.status == 403 else ""
        return ""

    @abstractmethod
    def _all(self, path: str, page: type[list[T]], query: Query) -> Iterator[T]:
        """Every item of a list, over all its pages."""

    @abstractmethod
    def _comments(self, number: int) -> list[wire.Comment]: ...

    @cached_property
    def _repository(self) -> wire.Repository:
        return self._api.get(self._repo, wire.Repository)

    def _own_pulls(self, query: Query) -> Iterator[wire.Pull]:
        return (pull for pull in self._all(f"{self._repo}/pulls", list[wire.Pull], query) if pull.own)

    def _ask_who(self) -> str:
        return self._api.get("/user", wire.User).login

    def _ask_access(self, login: str) -> bool:
        try:
            answer = self._api.get(f"{self._repo}/collaborators/{quote(login, safe='')}/permission", wire.Permission)
        except ForgeError as error:
            if error.status == 404:
                return False
            raise
        return answer.permission in ("owner", "admin", "write")

    def _merge(self, method: str, pull: Pull, body: object) -> str:
        try:
            self._api.send(method, f"{self._repo}/pulls/{pull.number}/merge", body=body)
        except ForgeError as error:
            if error.status not in (403, 405, 409, 422):
                raise
            return "" if self.pull(pull.number).state == "merged" else error.message  # the first reply may be lost
        return ""
