"""Checks that need a change which the task may not make."""

import re
from collections.abc import Iterator, Sequence

from treadle import patterns
from treadle.lint.contract import Demand, LintedTask
from treadle.lint.facts import File, SideEffects
from treadle.lint.problem import Amendment, Problem, level, quoted
from treadle.lint.search import Search
from treadle.suites import layouts
from treadle.text import code_span, listed, spans

_RULE = "check-outside-scope"
_MOST_NAMED = 30
_INSTALLED = ("node_modules", ".venv", "venv", "vendor", "target")


def out_of_reach(contract: LintedTask, checks: Sequence[str]) -> Iterator[Problem]:
    for demand in contract.demands:
        about, holds, side_effects = demand.fact
        if demand.check not in checks or (holds and side_effects > SideEffects.NOTHING):  # the check may make it itself
            continue
        if isinstance(about, Search):
            yield from (_must_be_found if holds else _must_not_be_found)(contract, demand, about)
        elif isinstance(about, File):
            yield from (_must_exist if holds else _must_be_gone)(contract, demand, about)


def _must_not_be_found(contract: LintedTask, demand: Demand, search: Search) -> Iterator[Problem]:
    hits = contract.evidence.hits(search)
    if hits.error and not hits.files and "No such file" not in hits.error:
        message = f"the search in {quoted(demand.check)} fails, which counts as finding nothing: {hits.error}"
        if contract.evidence.has_program(search.tool.split()[0]):
            yield Problem(contract.task.id, "check-cannot-run", "warning", message, "correct the search")
    # Without -q, a search that also meets a missing path exits 2, which `!` takes for success.
    certain = demand.fact.side_effects < SideEffects.ANYTHING and (not hits.error or "-q" in search.showing)
    wants = f"{quoted(demand.check)} passes only if nothing matches {search.label}"
    if ours := [path for path in hits.files if contract.is_treadles(path)]:
        skipped = list(dict.fromkeys(".treadle/" if path.startswith(".treadle/") else path for path in ours))
        fixed = search.leaving_out(demand.check, skipped)
        message = f"{wants}, but so does Treadle's own {listed(ours)}, which no task can change"
        amendment = Amendment(check=(demand.check, fixed)) if demand.check in contract.task.check else None
        yield Problem(contract.task.id, _RULE, level(certain), message, f"write check: {code_span(fixed)}", amendment)
    others = [path for path in hits.files if not contract.is_treadles(path)]
    yield from _held(contract, demand, others)
    yield from _blocked(
        contract, demand, others, f"{wants}, and there are matches in", certain, "; or narrow the search"
    )


def _held(contract: LintedTask, demand: Demand, paths: Sequence[str]) -> Iterator[Problem]:
    """Warn of changes that will wait for a person.

    The checks run again with the base's tests, and so fail if it is a test that has to change.
    """
    guarded = patterns.matcher((*layouts.TESTS, *layouts.HARNESS, *layouts.SETTINGS, *contract.loop.protect))
    held = [path for path in paths if guarded(path) and contract.may_change(path) and not contract.is_exempt(path)]
    if held and not contract.earlier.promise(demand.fact):
        message = f"{quoted(demand.check)} needs a change to {listed(held)}, which will wait for `treadle approve`"
        fix = f"write allow: {spans((*contract.task.allow, *_patterns_for(contract, held)))}"
        yield Problem(contract.task.id, "needs-approval", "warning", message, fix)


def _must_be_found(contract: LintedTask, demand: Demand, search: Search) -> Iterator[Problem]:
    roots = search.roots
    if not contract.scope or any(r == "." or set(r) & set("*?[") or contract.may_change_under(r) for r in roots):
        return
    evidence = contract.evidence
    known = all(root in evidence.files or root in evidence.folders for root in roots)
    covered = (path for pattern in contract.scope for path in evidence.matching(pattern))
    maybe_a_revision = search.tool == "git grep" and not search.dashes
    if any(map(evidence.is_opaque, roots)) or (not known and (maybe_a_revision or _has_untracked_files(contract))):
        return
    if any(search.covers(path) is not False for path in covered) or evidence.hits(search).files:
        return
    places = [f"{root}/" if root in evidence.folders else root for root in roots]
    wants = f"{quoted(demand.check)} passes only if something matches {search.label}, which nothing does yet in"
    certain = not _has_untracked_files(contract) or all(root in evidence.files for root in roots)
    # One place is enough, so any that an earlier task may change leaves it open.
    certain &= not any(contract.earlier.changing(place) for place in places)
    yield from _blocked(contract, demand, places, wants, certain)


def _must_exist(contract: LintedTask, demand: Demand, file: File) -> Iterator[Problem]:
    path, evidence = file.path, contract.evidence
    if contract.may_change(path):
        if contract.permissions and path not in evidence.files and path not in evidence.folders:
            yield from _blocked(contract, demand, [path], f"{quoted(demand.check)} needs the missing", False)
        return
    if path in evidence.files or path in evidence.folders or evidence.is_opaque(path):
        return
    if file.test in ("-e", "-d") and contract.may_change_under(path):
        return
    untracked = _has_untracked_files(contract) or any(folder in _INSTALLED for folder in path.split("/")[:-1])
    if untracked and (contract.loop.copy or evidence.repo.git.try_run("check-ignore", "-q", "--", path).exit_code != 1):
        return
    place = f"{path}/" if file.test == "-d" else path
    wants = f"{quoted(demand.check)} {'runs' if file.test == 'run' else 'needs'} the missing"
    for problem in _blocked(contract, demand, [place], wants, not untracked):
        yield problem._replace(rule="check-cannot-run") if file.test == "run" else problem


def _must_be_gone(contract: LintedTask, demand: Demand, file: File) -> Iterator[Problem]:
    evidence, path = contract.evidence, file.path
    if (not contract.scope and not contract.permissions and not contract.is_treadles(path)) or evidence.is_opaque(path):
        return
    if file.test in ("-e", "-f") and path in evidence.files:
        there = [path]
    elif file.test in ("-e", "-d") and path in evidence.folders:
        there = [inner for inner in evidence.files if inner.startswith(f"{path}/")]
    else:
        return
    wants = f"{quoted(demand.check)} passes only once {path} is gone, which means deleting"
    yield from _blocked(contract, demand, there, wants, demand.fact.side_effects < SideEffects.ANYTHING)


def _has_untracked_files(contract: LintedTask) -> bool:
    return bool(contract.loop.setup or contract.loop.copy or contract.loop.keep)


def _blocked(
    contract: LintedTask, demand: Demand, paths: Sequence[str], lead: str, certain: bool, otherwise: str = ""
) -> Iterator[Problem]:
    """Give the problems with having to change all of these paths. `lead` is a sentence that the paths complete."""
    task, earlier = contract.task.id, contract.earlier
    outside = [path for path in paths if not contract.may_change(path)]
    denied = [(p, d) for p in paths if contract.permissions and (d := contract.permissions.denial(p))]
    denied = [(p, d) for p, d in denied if p not in outside and not patterns.names(contract.task.scope, p)]
    if (outside or denied) and earlier.promise(demand.fact):
        return
    if outside:
        fixed = [path for path in outside if not earlier.changing(path)]
        if any(map(contract.is_treadles, outside)):
            message = f"{lead} {listed(outside)}, which is Treadle's own, so that no task can change it"
            yield Problem(task, _RULE, level(certain), message, "make that change yourself, and drop the check")
            return
        message = f"{lead} {listed(outside, _MOST_NAMED)}, outside the scope ({listed(contract.scope)})"
        if not fixed:
            message += f". The earlier task `{earlier.changing(outside[0])}` may see to that"
        added = _patterns_for(contract, fixed or outside)
        fix = f"write scope: {spans((*contract.scope, *added))}{otherwise}"
        amendment = Amendment(widen=added) if certain and fixed else None
        yield Problem(task, _RULE, level(certain and fixed), message, fix, amendment)
    for path, denial in denied[:3]:
        message = f"{lead} {path}, which the agent may not edit: {denial.rule}"
        yield Problem(task, "scope-denied", level(certain and denial.certain), message, denial.fix)


def _patterns_for(contract: LintedTask, paths: Sequence[str]) -> tuple[str, ...]:
    """Give patterns that add these paths and no other; or their folders, where they are too many to read."""
    if len(paths) > _MOST_NAMED:
        paths = list(dict.fromkeys(path.rpartition("/")[0] + "/" if "/" in path else path for path in paths))

    def is_plain(path: str) -> bool:
        if re.search(r"[\\*?]|^[!#\s]|\s$|, ", path):
            return False
        return "/" in path.rstrip("/") or not any(f"/{path}" in other for other in contract.evidence.files)

    return tuple(path if is_plain(path) else patterns.exactly(path) for path in paths)
