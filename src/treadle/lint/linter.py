"""The rules, put together."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from treadle.lint import scopes
from treadle.lint.contract import Earlier, LintedTask
from treadle.lint.evidence import Evidence
from treadle.lint.permissions import Permissions
from treadle.lint.prefilter import is_suspect
from treadle.lint.problem import Problem, quoted
from treadle.model.loop import Loop
from treadle.model.task import Task
from treadle.sources.base import Source
from treadle.text import listed, one_line


class Linter:
    def __init__(self, loop: Loop, source: Source, evidence: Evidence) -> None:
        self.evidence = evidence
        self._loop = loop
        self._source = source
        self._permissions = Permissions(evidence.repo.root, loop)

    def errors(self, task: Task, beside: Iterable[Task] = ()) -> list[Problem]:
        """Find the errors of a task that is about to start. It runs searches, but no check."""
        loop, unverified = self._loop, [*_only_translated(task, self._loop)]
        task = _with_translated_checks(task)
        contract = self._contract(task, Earlier(loop, beside))
        # Unless the loop may start red, its own checks are known to pass on the base.
        doubtful = contract.checks if loop.allow_red else task.check
        problems = [
            *unverified,
            *_unclear(task),
            *_unknown_agent(contract),
            *_unparsable(contract, task.check),
            *(scopes.denied(contract) if loop.edit else ()),
        ]
        if is_suspect(contract, doubtful):
            problems += [*_faulty(contract, task.check), *_contradictions(contract, doubtful)]
        return [problem for problem in dict.fromkeys(problems) if problem.is_error]

    def of_loop(self) -> list[Problem]:
        """Find what is wrong for every task alike."""
        loop = self._loop
        contract = self._contract(Task("", "", scope=loop.scope), Earlier(loop))
        problems = [*_unparsable(contract, loop.check), *_faulty(contract, loop.check)]
        if loop.edit:  # no one task need touch all of the loop's scope
            doubts = (*scopes.denied(contract), *scopes.matching_nothing(contract))
            problems += [problem._replace(level="warning") for problem in doubts]
        for error in self._permissions.unreadable() if loop.edit else ():
            message = f"{error.file}: {error.message}, so its rules are not known"
            problems.append(Problem(None, "scope-denied", "warning", message, error.fix))
        return [problem._replace(task=None) for problem in dict.fromkeys(problems)]

    def of_task(self, task: Task, earlier: Earlier, *, trying: bool = True) -> list[Problem]:
        """Find errors and warnings. `trying` also runs the task's checks on the base."""
        from treadle.lint.checks import run_on_base

        problems = [*_only_translated(task, self._loop), *_unclear(task)]
        task = _with_translated_checks(task)
        contract = self._contract(task, earlier)
        problems += _unknown_agent(contract)
        problems += [*_unparsable(contract, task.check), *_faulty(contract, task.check)]
        if self._loop.edit:
            problems += [*_unverified(contract), *scopes.denied(contract), *_contradictions(contract, contract.checks)]
            problems += [*scopes.held(contract), *scopes.matching_nothing(contract)]
        if trying and not any(p.is_error or p.rule in ("check-cannot-run", "check-outside-scope") for p in problems):
            problems += run_on_base(contract)
        return sorted(dict.fromkeys(problems), key=lambda problem: not problem.is_error)

    def _contract(self, task: Task, earlier: Earlier) -> LintedTask:
        return LintedTask(task, self._loop, self._source, self.evidence, self._permissions, earlier)


def _with_translated_checks(task: Task) -> Task:
    """Count the checks that were built from an agent's reading as the task's own, so that they are linted."""
    return replace(task, check=(*task.check, *task.translated_checks)) if task.translated_checks else task


def _only_translated(task: Task, loop: Loop) -> Iterator[Problem]:
    """Refuse a task whose work would be let through by an agent's reading and nothing else."""
    if not loop.edit or loop.check or task.check or task.unclear:
        return
    if not task.added_check and any(line.by_agent for line in task.conditions):
        yield _no_check(task, loop)
    elif task.translated_checks and loop.level == 3:
        message = "at level 3 its work would reach the base with no check but one that an agent has read"
        yield Problem(
            task.id, "no-check", "error", message, f"accept that check with `treadle draft {task.id} --write`"
        )


def _no_check(task: Task, loop: Loop) -> Problem:
    message = "nothing would verify this task: neither it nor the loop has a check"
    fix = f"add a `check` to the task or to {loop.file or 'the loop'}; `treadle draft` proposes one"
    return Problem(task.id, "no-check", "error", message, fix)


def _unclear(task: Task) -> Iterator[Problem]:
    for condition in task.unclear:
        place = f"{task.file}:{condition.line}" if task.file else f"line {condition.line}"
        message = f"{place}: this condition is not understood: {one_line(condition.text, 300)}"
        yield Problem(task.id, "condition-unclear", "error", message, condition.fix)


def _unknown_agent(contract: LintedTask) -> Iterator[Problem]:
    name, known = contract.agent_name, list(contract.loop.agents)
    if name and name not in known:
        message = f"its `agent` is {quoted(name)}, which is no name in the loop's `agents`"
        yield Problem(contract.task.id, "agent-unknown", "error", message, f"write one of {listed(known)}")


def _unverified(contract: LintedTask) -> Iterator[Problem]:
    if not contract.checks and not contract.task.unclear:
        yield _no_check(contract.task, contract.loop)


def _unparsable(contract: LintedTask, checks: Sequence[str]) -> Iterator[Problem]:
    for check in checks:
        if error := contract.evidence.syntax_error(check):
            fix = "correct it; checks run in /bin/sh, so put what needs Bash in a script"
            yield Problem(contract.task.id, "check-cannot-run", "error", f"{quoted(check)} is not valid: {error}", fix)


def _faulty(contract: LintedTask, checks: Sequence[str]) -> Iterator[Problem]:
    from treadle.lint.checks import constant_checks, programs_missing

    yield from programs_missing(contract, checks)
    yield from constant_checks(contract, checks)


def _contradictions(contract: LintedTask, doubtful: Sequence[str]) -> Iterator[Problem]:
    from treadle.lint.checks import conflicting_checks
    from treadle.lint.impossible_checks import out_of_reach
    from treadle.lint.instructions import self_defeating

    if contract.loop.edit:
        yield from out_of_reach(contract, doubtful)
        yield from self_defeating(contract)
        yield from conflicting_checks(contract)
