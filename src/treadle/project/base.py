"""The commit that a loop's work builds on."""

from typing import NamedTuple

from treadle.errors import TreadleError
from treadle.git.repo import Repo
from treadle.ledger.facts import Fact
from treadle.project.context import Context


class Base(NamedTuple):
    name: str
    commit: str

    @property
    def ref(self) -> str:
        return "HEAD" if self.name == self.commit else f"refs/heads/{self.name}"


_LASTING = ("main", "master", "trunk", "develop", "dev")


def find_base(context: Context) -> Base:
    repo, loop = context.repo, context.loop
    name = loop.base or context.base_name or _followed(context)
    commit = _commit_of(repo, name) or repo.resolve(f"origin/{name}")  # a clone in CI has no branch of its own
    if not commit or name == loop.branch:
        problem = "is the loop's own branch" if commit else "does not exist"
        raise TreadleError(
            f"the base `{name}` {problem}", "name the branch to build on, as in `base: main`", file=loop.file
        )
    return Base(name, commit)


def remember_base(context: Context, base: Base) -> None:
    repo, facts = context.repo, context.ledger.facts
    was, context.base_name = facts.get(Fact.BASE, str), base.name
    if was != base.name:
        facts.set(Fact.BASE, base.name)
    if base.name not in _LASTING:
        lasting = filter(None, (repo.resolve(f"refs/heads/{name}") for name in _LASTING))
        if not any(repo.contains(tip, base.commit) for tip in lasting):
            facts.set(Fact.BASE_AHEAD, base.name)
    if was not in (None, base.name) and base.name != base.commit and not context.loop.base:
        context.ledger.journal.add("warning", f"the work builds on {base.name} now, which has taken over from {was}")


def _followed(context: Context) -> str:
    """The branch of the first run, until it is renamed or merged away. A detached head is followed as it moves."""
    repo, facts = context.repo, context.ledger.facts
    branch, was = (repo.head_ref() or "").removeprefix("refs/heads/"), facts.get(Fact.BASE, str)
    if was and was == branch:
        return was
    head = branch or repo.resolve("HEAD") or "HEAD"
    if not was:
        return head
    commit, last = _commit_of(repo, was), facts.get(Fact.BASE_COMMIT, str)
    if commit == was:
        tip = repo.resolve(context.loop.ref)
        only_looking = branch == context.loop.branch or (not branch and tip and repo.contains(tip, head))
        return was if only_looking else head
    if commit:
        if branch not in _LASTING or was in _LASTING or not repo.contains("HEAD", commit):
            return was
        # A branch that never had a commit of its own is not merged, but yet to be used.
        since = [f"^{last}"] if last and repo.resolve(last) else []
        has_had_own = facts.get(Fact.BASE_AHEAD, str) == was or repo.log("-1", "--grep=Treadle-Task: ", commit, *since)
        return branch if has_had_own else was
    heirs = ((name, _commit_of(repo, name)) for name in (*_LASTING, head) if name != context.loop.branch)
    standing = [(name, tip) for name, tip in heirs if tip]
    holding = (name for name, tip in standing if last and repo.resolve(last) and repo.contains(tip, last))
    return next(holding, branch if branch in _LASTING else was)


def _commit_of(repo: Repo, name: str) -> str | None:
    return repo.resolve(f"refs/heads/{name}") or repo.resolve(name)


def start_commit(context: Context, *, here: bool = False) -> str:
    """The commit that the next run would start from, as far as that can be known with nothing changed."""
    repo = context.repo
    if here and (head := repo.resolve("HEAD")):
        return head
    base, tip = find_base(context).commit, repo.resolve(context.loop.ref)
    if not tip or repo.contains(base, tip) or not repo.merge_base(base, tip):
        return base
    if repo.contains(tip, base):
        return tip
    merged = repo.objects.merge(tip, base)
    return tip if merged.conflicts else repo.objects.scratch_commit(merged.tree, tip, base)
