"""Whether a run could start here: the agents, the sandbox, git, and each loop's set-up. No model is called."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal

from msgspec import Struct

from treadle import agents
from treadle.agents.stream import Client
from treadle.backlog.sync import sync
from treadle.config.user import UNREAD, unit_name, user_folder
from treadle.errors import TreadleError
from treadle.gates.canary import find_blind_check
from treadle.gates.checks import Checker
from treadle.gates.lacking import require_nothing_hidden
from treadle.git.detached import require_whole
from treadle.git.repo import OLDEST_GIT, Repo
from treadle.ledger import integrity_problems
from treadle.model.attempt import Stage
from treadle.model.loop import AgentSpec
from treadle.process import awake, sandbox
from treadle.process.secrets import child_environment
from treadle.process.tool import never, run_tool
from treadle.project.base import find_base
from treadle.project.context import Context, Project
from treadle.project.quota import Quota
from treadle.sources.base import is_on_forge
from treadle.text import counted, excerpt, listed, one_line, tail_of
from treadle.workspace.copies import missing_script
from treadle.workspace.slot import Slot

Level = Literal["ok", "absent", "warning", "error"]
_VERSION = re.compile(r"\d+\.\d+[\w.+-]*")


class Diagnosis(Struct, frozen=True):
    subject: str
    level: Level
    message: str
    fix: str = ""
    loop: str | None = None


def examine(folder: Path, only: str | None = None, *, trial: bool = True) -> Iterator[Diagnosis]:
    """Test what the loops need.

    `trial` runs each loop's set-up and checks, in a workspace. The ledger and the checkout are left as they are.
    """
    with ThreadPoolExecutor() as threads:
        yield from threads.map(_client, agents.CLIENTS)
    yield from (Diagnosis(name, "ok", f"added by {place}") for name, place in agents.added().items())
    yield _sandbox()
    yield _sleep()
    yield (git := _git())
    if git.level == "error":
        return
    try:
        project = Project(folder, scratch=True)
        project.repo.require_usable()
    except TreadleError as error:
        yield _failure("repository", error)
        return
    yield from _units(project)
    yield _identity(project.repo)
    yield _signing(project.repo)
    if project.has_ledger:
        yield _ledger(project)
    names = [project.loop_name(only)] if only else project.file_loops()
    if not names:
        yield Diagnosis("loops", "absent", "this repository has none", "write one with `treadle init`")
    for name in names:
        try:
            context = project.open(name)
        except TreadleError as error:
            yield _failure("loop file", error, name)
            continue
        for subject, look in _LOOKS.items():
            try:
                if trial or look is not _base:
                    yield from look(context)
            except TreadleError as error:
                yield _failure(subject, error, name)
                if look is _protection:
                    break  # there is no workspace to try the checks in


def _client(name: str) -> Diagnosis:
    client = agents.agent_for(AgentSpec(name))
    assert isinstance(client, Client)
    if trouble := client.problem(Path()):
        return Diagnosis(name, "absent", "not installed", trouble.fix)
    try:
        return Diagnosis(name, "ok", f"{_version_of(name)} at {shutil.which(name)}")
    except TreadleError as error:
        # Only a loop that names it is held up, and the first call would say so.
        return Diagnosis(name, "warning", error.message, f"install it again: `npm install -g {client.package}`")


def _version_of(program: str) -> str:
    answer = run_tool([program, "--version"], env=child_environment(), timeout=120)
    version = _VERSION.search(answer.stdout.decode(errors="replace"))
    if answer.exit_code or not version:
        said = one_line((answer.stderr or answer.stdout).decode(errors="replace"))
        raise TreadleError(f"`{program} --version` exited {answer.exit_code} and gave no version: {said}")
    return version[0]


def _ledger(project: Project) -> Diagnosis:
    try:
        problems = integrity_problems(project.database)
    except TreadleError as error:
        return _failure("ledger", error)
    if problems:
        fix = f"move {project.state / 'ledger.db'} aside; the next run reads which tasks have landed from git"
        return Diagnosis("ledger", "error", listed(problems), fix)
    return Diagnosis("ledger", "ok", "it passes its integrity check")


def _sandbox() -> Diagnosis:
    found = sandbox.Sandbox.choose("auto")
    if not found.kind:
        return Diagnosis("sandbox", "warning", found.describe(), sandbox.FIX)
    return Diagnosis("sandbox", "ok", ". ".join(filter(None, (found.describe(), found.why_not))))


def _sleep() -> Diagnosis:
    trial, (lid, waking) = awake.Wakefulness(), awake.how_it_sleeps()
    trial.want(True)
    way, advice = trial.way, f"{lid}. A schedule does not wake the machine: for that, use {waking}"
    trial.want(False)
    if way:
        return Diagnosis("sleep", "ok", f"a run keeps the machine awake, with `{' '.join(way[:2])}`. {advice}")
    message = f"neither `caffeinate` nor `systemd-inhibit` works here, so a run cannot keep the machine awake. {advice}"
    level: Level = "warning" if awake.has_battery() else "absent"
    return Diagnosis("sleep", level, message, "if it sleeps by itself, turn that off in its power settings")


def _units(project: Project) -> Iterator[Diagnosis]:
    for note in sorted(user_folder().glob(f"{unit_name(project.repo.root)}-*{UNREAD}")):
        message = f"a schedule could not get into this repository, so it ran nothing: {one_line(tail_of(note, 500))}"
        fix = f"move the repository out of Documents, Desktop and Downloads, or let the unit in. {note} then goes"
        yield Diagnosis("schedule", "warning", message, fix)


def _git() -> Diagnosis:
    fix = "install git {}.{} or later".format(*OLDEST_GIT)
    try:
        version = _version_of("git")
    except TreadleError as error:
        return Diagnosis("git", "error", error.message, fix)
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_GIT:
        return Diagnosis("git", "error", f"{version} is too old", fix)
    return Diagnosis("git", "ok", version)


def _identity(repo: Repo) -> Diagnosis:
    answer = repo.git.try_run("var", "GIT_COMMITTER_IDENT")
    if answer.exit_code:
        fix = "set `user.name` and `user.email` with `git config`"
        return Diagnosis("author", "warning", "git knows no name, so commits are made in Treadle's", fix)
    return Diagnosis("author", "ok", answer.stdout.decode(errors="replace").rpartition(">")[0] + ">")


def _signing(repo: Repo) -> Diagnosis:
    if not repo.signs:
        return Diagnosis("signing", "ok", "off, as `commit.gpgsign` is")
    try:
        repo.commit(repo.objects.tree_of("HEAD"), [], "A trial of signing, on no branch")
    except TreadleError as error:
        fix = "make the key usable without a prompt (`user.signingkey`, a key agent), or unset `commit.gpgsign`"
        return Diagnosis("signing", "error", f"a commit cannot be signed: {error.message}", fix)
    return Diagnosis("signing", "ok", "a trial commit was signed")


def _agents(context: Context) -> Iterator[Diagnosis]:
    loop = context.loop
    if not loop.agent:
        fix = "add a line such as `agent: claude`"
        yield Diagnosis("agent", "warning", "none, so only `next` and `ingest` can drive this loop", fix, loop.name)
    for key, spec in loop.all_agents:
        if trouble := agents.agent_for(spec).problem(context.repo.root) or missing_script(context.repo, loop, spec):
            yield _failure(key, loop.error(key, trouble.message, trouble.fix), loop.name)
        else:
            yield Diagnosis(key, "ok", one_line(spec.label), loop=loop.name)


def _quota(context: Context) -> Iterator[Diagnosis]:
    name, quota = context.loop.name, Quota(context)
    yield from (Diagnosis("quota", "warning", text, "limit its `calls` or `cost`", name) for text in quota.warnings())
    if full := context.loop.agent and quota.full(context.loop.agent):
        yield Diagnosis("quota", "warning", full.words, loop=name)


def _tasks(context: Context) -> Iterator[Diagnosis]:
    name = context.loop.name
    yield from (Diagnosis("tasks", "warning", warning, loop=name) for warning in sync(context, to_run=True))
    counts = context.ledger.tasks.counts()
    yield Diagnosis("tasks", "ok", f"{counted(sum(counts.values()), 'task')}, {counts['pending']:,} pending", loop=name)


def _forge(context: Context) -> Iterator[Diagnosis]:
    loop = context.loop
    proposes = loop.edit and loop.deliver == "pr"
    if not (proposes or is_on_forge(context.source)):
        return
    from treadle.pulls.context import PullContext

    pulls = PullContext(context, never)
    forge, label = pulls.forge, pulls.issues.label if pulls.issues else None
    branch = pulls.branch("a trial") if proposes else None
    base = pulls.base if proposes else forge.default_branch()
    for found in forge.settings(label, branch, base, merges=proposes and loop.level == 3):
        yield Diagnosis("forge", *found, loop.name)
    if branch:
        pulls.remote.require_writable(pulls.tips()[0], branch)
    yield Diagnosis("token", "ok", f"{forge.me()} at {forge.address.url}", loop=loop.name)


def _protection(context: Context) -> Iterator[Diagnosis]:
    loop, in_force = context.loop, context.pool.sandbox
    if in_force != sandbox.Sandbox.choose("auto"):
        yield Diagnosis("sandbox", "ok", in_force.describe(), loop=loop.name)
    for key, spec in loop.all_agents:
        if spec.herdr:
            message = f"the {key} in {spec.label} runs outside it, and nothing keeps that agent from writing"
            yield Diagnosis("sandbox", "warning", message, "limit it in its own settings", loop.name)


def _base(context: Context) -> Iterator[Diagnosis]:
    loop = context.loop
    base = find_base(context)
    require_whole(context.repo, base.commit)
    with Slot.take(context.pool) as slot, tempfile.TemporaryDirectory() as logs:
        checker = Checker(slot, Path(logs), never)
        runs = checker.run(base.commit, loop.standing_checks, Stage.BASE)
        require_nothing_hidden(slot, base.commit, runs, never)
        blind = None if loop.prove is False else find_blind_check(checker, base.commit, runs, needs_one=False)
    if blind:
        yield Diagnosis("check", "error", blind.message, blind.fix, loop.name)
    if loop.setup and not any(run.setup for run in runs):
        yield Diagnosis("setup", "ok", f"passes on {base.name}", loop=loop.name)
    for run in runs:
        subject = "setup" if run.setup else "check"
        if run.passed:
            yield Diagnosis(subject, "ok", f"`{one_line(run.command)}` passes on {base.name}", loop=loop.name)
            continue
        message = excerpt(run.explained(f"exited {run.exit_code} on a clean checkout of {base.name}"), 1200)
        if loop.allow_red:
            yield Diagnosis(subject, "warning", message, "`allow_red` lets a run start all the same", loop.name)
        else:
            needs = (
                "fix the command" if run.setup else "if it needs dependencies or ignored files, add `setup` or `copy`"
            )
            fix = f"{needs}; if the tasks are meant to fix it, set `allow_red: true`"
            yield Diagnosis(subject, "error", message, fix, loop.name)


_LOOKS = {"agent": _agents, "quota": _quota, "tasks": _tasks, "forge": _forge, "workspace": _protection, "base": _base}


def _failure(subject: str, error: TreadleError, loop: str | None = None) -> Diagnosis:
    return Diagnosis(
        subject, "error", str(TreadleError(error.message, file=error.file, line=error.line)), error.fix, loop
    )
