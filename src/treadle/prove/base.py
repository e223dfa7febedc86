"""Which commit a checkout's changes are measured against."""

from treadle.errors import TreadleError
from treadle.git.repo import Repo

_USUAL_DEFAULTS = ("main", "master", "trunk", "develop")
_UNFINISHED = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}
_FETCH_ALL = "run `git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'`"


def require_settled(repo: Repo) -> None:
    """Refuse a checkout whose files are half of one commit and half of another."""
    repo.require_usable()
    for mark, command in _UNFINISHED.items():
        if repo.index.with_name(mark).exists():
            fix = f"finish it with `git {command} --continue`, or give it up with `git {command} --abort`"
            raise TreadleError(f"a {command} is unfinished here, so there is no change to judge yet", fix)
    if repo.git.run("ls-files", "--unmerged"):
        raise TreadleError("some files have unresolved conflicts", "resolve them, and `git add` each")


def base_of(repo: Repo, given: str | None = None) -> str:
    """Where this branch left the given one or the default one. On the default branch: its upstream, or else HEAD."""
    names = [given] if given else _branches_to_leave(repo)
    tips = [tip for name in names if (tip := repo.resolve(name))]
    if tips and (base := repo.git.maybe("merge-base", "HEAD", *tips)):
        return base
    wanted = f"`{names[0]}`" if names else "the default branch"
    if (repo.common / "shallow").exists():
        raise TreadleError(f"this clone is shallow, and lacks the commit where it left {wanted}", _FETCH_ALL)
    if tips:
        raise TreadleError(f"this branch has no commit in common with {wanted}", "name another with --base REV")
    problem = f"there is no commit or branch {wanted}" if given else "there is no default branch to compare with"
    raise TreadleError(problem, "name the branch that this one is to be merged into with --base REV")


def _branches_to_leave(repo: Repo) -> list[str]:
    current = (repo.head_ref() or "").removeprefix("refs/heads/")
    default = _default_branch(repo)
    if default and default != current:
        return [f"refs/remotes/origin/{default}", f"refs/heads/{default}"]
    if default or _is_the_only_branch(repo, current):
        upstream = repo.git.text("for-each-ref", "--format=%(upstream)", f"refs/heads/{current}")
        return [upstream if upstream and repo.resolve(upstream) else "HEAD"]
    return []


def _default_branch(repo: Repo) -> str:
    if named := repo.git.maybe("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"):
        return named.removeprefix("refs/remotes/origin/")
    names = filter(None, (repo.config.get("init.defaultbranch"), *_USUAL_DEFAULTS))
    places = ("refs/heads", "refs/remotes/origin")
    return next((name for name in names if any(repo.resolve(f"{place}/{name}") for place in places)), "")


def _is_the_only_branch(repo: Repo, current: str) -> bool:
    """A clone of a single branch looks the same, but that branch need not be the default."""
    others = (ref for ref in repo.refs("refs/heads", "refs/remotes") if not ref.startswith("refs/heads/treadle/"))
    return list(others) == [f"refs/heads/{current}"]
