"""Keeping logs, refs and workspaces within bounds. Work that is held or has not landed is never touched."""

from treadle.gates import remembered
from treadle.git.detached import remove
from treadle.git.repo import Logged, Repo
from treadle.ledger import Ledger
from treadle.model.loop import Loop
from treadle.process.lock import Lock
from treadle.project.context import Context, Project
from treadle.stack import messages
from treadle.workspace.pool import at_work_marker, attempt_folder, caches_of, slots_of
from treadle.workspace.uncommitted import only_copies, remove_all_but_only_copies

KEPT_ATTEMPTS = 500
KEPT_BRANCHES = 50


def prune(context: Context, keep: int = KEPT_ATTEMPTS) -> None:
    _drop(context.project, context.loop, context.ledger.attempts.prunable(keep))
    old = list(context.repo.refs(context.loop.kept_ref("former")).items())[:-KEPT_BRANCHES]
    if spent := [ref for ref, tip in old if is_spent_branch(context.repo, context.ledger, tip)]:
        context.repo.set_refs(dict.fromkeys(spent))
    context.pool.prune_slots()
    remembered.forget_old(context.pool)


def drop_merged_attempts(project: Project, loop: Loop) -> int:
    """Drop the logs and refs of merged work.

    Returns how many. Those of work that is not merged yet stay, for whoever reviews it.
    """
    ledger, repo = project.ledger(loop.name), project.repo
    on_branch = unmerged_commits(repo, loop.ref)
    unmerged = (r for r in ledger.tasks.unmerged() if r.commit in on_branch or not repo.resolve(loop.ref))
    wanted = {attempt.order.id for record in unmerged for attempt in ledger.attempts.of_task(record.task.id)}
    attempts = [attempt for attempt in ledger.attempts.prunable(0) if attempt not in wanted]
    _drop(project, loop, attempts)
    return len(attempts)


def drop_workspaces(repo: Repo) -> int:
    """Remove idle workspaces.

    Returns how many. One that is in use stays, and so does one with edits that are nowhere else.
    """
    dropped, is_idle = 0, True
    for file in slots_of(repo).glob("*/*.lock"):
        if (home := file.with_suffix("")).exists() and (lock := Lock.try_take(file)):
            with lock:
                if not at_work_marker(home).exists():
                    remove(home)
                    dropped += 1
        is_idle &= not home.exists()
    for caches in caches_of(repo) if is_idle else ():
        remove(caches)
    return dropped


def unmerged_commits(repo: Repo, ref: str) -> list[str]:
    """The ref's commits that are on none of the person's own branches."""
    others = ("--exclude=treadle/*", "--branches", "--exclude=*/treadle/*", "--remotes")
    return repo.git.text("rev-list", ref, "--not", *others, "--").split() if repo.resolve(ref) else []


def is_spent_branch(repo: Repo, ledger: Ledger, tip: str) -> bool:
    """Whether every commit of this former tip of the loop's branch is a done task's."""

    def is_done(commit: Logged) -> bool:
        task = messages.trailer(commit, messages.TASK)
        record = ledger.tasks.get(task) if task else None
        return record.state == "done" if record else bool(commit.trailers(messages.LOOP))

    return all(map(is_done, repo.log(tip, "--not", "--branches")))


def _drop(project: Project, loop: Loop, attempts: list[str]) -> None:
    if attempts:
        project.repo.set_refs(
            {loop.kept_ref(f"{kind}/{id}"): None for id in attempts for kind in ("attempts", "commits")}
        )
        for attempt in attempts:
            folder = attempt_folder(project.state, attempt)
            remove_all_but_only_copies(folder, only_copies(folder))
        project.ledger(loop.name).attempts.mark_pruned(attempts)
