"""`clean`: freeing disk space, and taking Treadle out of a repository."""

from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from treadle.engine import prune
from treadle.errors import TreadleError
from treadle.git.detached import remove
from treadle.git.repo import Repo
from treadle.ledger.facts import Fact
from treadle.model.loop import Loop
from treadle.process.lock import Lock
from treadle.project import registry
from treadle.project.context import Project
from treadle.text import listed
from treadle.workspace.pool import at_work_marker, slots_of
from treadle.workspace.uncommitted import only_copies

_OWN_FILES = ".treadle"


class Cleaned(NamedTuple):
    workspaces: int
    attempts: int
    running: list[str]  # loops whose logs were left alone
    yours: list[Path]  # folders with files of the person's that may be nowhere else


def clean(project: Project) -> Cleaned:
    attempts, running = 0, []
    for loop in _loops(project) if not project.is_scratch else ():
        if lock := project.try_lock(loop.name):
            with lock:
                attempts += prune.drop_merged_attempts(project, loop)
        else:
            running.append(loop.name)
    return Cleaned(prune.drop_workspaces(project.repo), attempts, running, _only_copies(project))


def remove_everything(project: Project, *, force: bool) -> list[str]:
    """Take Treadle out of the repository.

    Returns the files of `.treadle/` that stay, because git could not bring them back.
    """
    repo, loops = project.repo, _loops(project)
    with ExitStack() as locks:
        for loop in loops:
            locks.enter_context(project.lock(loop.name, "clean"))
            if place := repo.branch(loop.ref).worktree:
                raise TreadleError(f"{loop.branch} is checked out in {place}", "switch to another branch there")
        for file in slots_of(repo).glob("*/*.lock"):
            if not (lock := Lock.try_take(file)):
                raise TreadleError("another command is using a workspace", "wait for it to end")
            locks.enter_context(lock)
        if not force:
            _require_nothing_lost(project, loops)
        repo.set_refs(dict.fromkeys([*repo.refs("refs/treadle"), *(loop.ref for loop in loops)]))
        project.database.close()
        remove(slots_of(repo))
        remove(project.state)
    registry.forget(repo)
    return _remove_committed_files(repo)


def _require_nothing_lost(project: Project, loops: list[Loop]) -> None:
    work = sorted({one for loop in loops for one in _unmerged(project, loop)})
    queued = [f"{loop.name}/{task}" for loop in loops for task in project.ledger(loop.name).listing.open_queued()]
    files = [*_only_copies(project), *filter(Path.exists, [project.state / "env"])]
    losses = [
        (work, "this work is not merged", "merge, approve or reject the work"),
        (queued, "these tasks are queued, and in no file", "run or skip the tasks"),
        (list(map(str, files)), "these files of yours may be nowhere else", "move or delete the files"),
    ]
    if found := [(f"{what}: {listed(lost, 20)}", fix) for lost, what, fix in losses if lost]:
        reasons, fixes = zip(*found, strict=True)
        fix = f"{'; '.join(fixes)}; or lose it all with --force"
        raise TreadleError(f"nothing was removed, because {'; and '.join(reasons)}", fix)


def _only_copies(project: Project) -> list[Path]:
    return [kept for folder in sorted(project.state.glob("attempts/*")) for kept in only_copies(folder)]


def _loops(project: Project) -> list[Loop]:
    """Every loop, by name only: a file may be broken, or gone."""
    kept = (ref.split("/")[2] for ref in project.repo.refs("refs/treadle"))
    slots = (folder.name for folder in slots_of(project.repo).glob("[!.]*"))
    return [Loop(name) for name in dict.fromkeys([*project.loop_names(at_work=True), *kept, *slots])]


def _unmerged(project: Project, loop: Loop) -> Iterator[str]:
    repo, ledger = project.repo, project.ledger(loop.name)
    for ref, tip in repo.refs(loop.ref, loop.kept_ref("")).items():
        kind, _, name = ref.removeprefix(loop.kept_ref("")).partition("/")
        attempt = ledger.attempts.get(name) if kind == "attempts" else None
        if attempt and (record := ledger.tasks.get(attempt.order.task.id)):
            if record.state not in ("done", "skipped") and _adds_to_the_base(project, loop, tip):
                yield f"{loop.name}/{record.task.id}"
        elif kind == "former" and prune.is_spent_branch(repo, ledger, tip):
            continue
        elif (ref == loop.ref or tip != repo.resolve(loop.ref)) and _adds_to_the_base(project, loop, tip):
            yield ref.removeprefix("refs/heads/")
    homes = (slots_of(repo) / loop.name).glob("*")
    yield from (f"the edits in {home}" for home in homes if at_work_marker(home).exists())


def _adds_to_the_base(project: Project, loop: Loop, tip: str) -> bool:
    """Whether merging this tip would change the base.

    After a squash its commits are on no branch, but merging them changes nothing.
    """
    repo, name = project.repo, project.ledger(loop.name).facts.get(Fact.BASE, str)
    if not prune.unmerged_commits(repo, tip):
        return False
    base = repo.resolve(f"refs/heads/{name}") or repo.resolve("HEAD")
    if not base or not repo.merge_base(base, tip):
        return True
    merged = repo.objects.merge(base, tip)
    return bool(merged.conflicts or repo.objects.changes(base, merged.tree))


def _remove_committed_files(repo: Repo) -> list[str]:
    def files(*command: str) -> list[str]:
        return repo.git.records(*command, "-z", "--", _OWN_FILES)

    changed = files("diff", "--name-only", "HEAD") if repo.resolve("HEAD") else files("ls-files")
    for file in set(files("ls-files")) - set(changed):
        (repo.root / file).unlink(missing_ok=True)
    home = repo.root / _OWN_FILES
    for folder in sorted([home, *home.rglob("*")], reverse=True):
        with suppress(OSError):
            folder.rmdir()
    return sorted(str(path.relative_to(repo.root)) for path in home.rglob("*") if not path.is_dir())
