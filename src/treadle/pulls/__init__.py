"""Delivering by pull request, and telling each issue how its task stands."""

from treadle.pulls.delivery import PullRequests
from treadle.pulls.threads import IssueThreads

__all__ = ["IssueThreads", "PullRequests"]
