"""The jobs that a project's CI runs on a change, as far as its files say."""

import posixpath
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from treadle.starter.detect.package import Package

Variables = dict[str, str]

_ON_A_CHANGE = {"push", "pull_request", "pull_request_target", "merge_group", "workflow_call"}
# The command that each action stands for, and the inputs that are its arguments, with their defaults.
_ACTIONS = {
    "astral-sh/ruff-action": ("ruff", {"args": "check", "src": "."}),
    "chartboost/ruff-action": ("ruff", {"args": "check", "src": "."}),
    "psf/black": ("black", {"options": "--check", "src": "."}),
    "isort/isort-action": ("isort", {"configuration": "--check", "sort-paths": "."}),
    "py-actions/flake8": ("flake8", {"args": "", "path": "."}),
    "golangci/golangci-lint-action": ("golangci-lint run", {"args": ""}),
    "pre-commit/action": ("pre-commit run", {}),
    "j178/prek-action": ("pre-commit run", {}),
}


class Script(NamedTuple):
    text: str
    folder: str  # from the root
    variables: Variables
    title: str = ""


class Job(NamedTuple):
    file: str
    scripts: list[Script]
    services: dict[str, Variables]  # by image


def jobs_of(root: Package) -> list[Job]:
    workflows = root.matching(r"\.(github|gitea|forgejo)/workflows/[^/]+\.ya?ml")
    jobs = [job for file in workflows for job in _actions(file, document_of(root, file))]
    for file in (".gitlab-ci.yml", ".travis.yml"):
        jobs += _gitlab(file, document_of(root, file))
    return [*jobs, *_circle(".circleci/config.yml", document_of(root, ".circleci/config.yml"))]


def document_of(package: Package, file: str) -> dict[str, Any]:
    """A YAML file, with every value as text. One that cannot be read says nothing."""
    try:
        return table(yaml.load(package.text(file), yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError):
        return {}


def table(value: object) -> dict[str, Any]:
    """A mapping, with what its `<<` brings."""
    if not isinstance(value, dict):
        return {}
    merged = {key: each for other in rows(value.get("<<")) if isinstance(other, dict) for key, each in other.items()}
    return merged | value


def rows(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def text(value: object) -> str:
    return value if isinstance(value, str) else ""


def variables(*values: object) -> Variables:
    """Join mappings, or lists of `NAME=value`. The last wins."""
    found: Variables = {}
    for value in values:
        pairs = [text(row).partition("=")[::2] for row in value] if isinstance(value, list) else table(value).items()
        found |= {name: each for name, each in pairs if name.isidentifier() and isinstance(each, str)}
    return found


def _actions(file: str, workflow: dict[str, Any]) -> Iterator[Job]:
    events = table(workflow.get("on")) or map(text, rows(workflow.get("on")))
    for job in map(table, table(workflow.get("jobs")).values() if _ON_A_CHANGE.intersection(events) else ()):
        defaults = [table(table(each.get("defaults")).get("run")) for each in (job, workflow)]
        scripts = []
        for step in map(table, rows(job.get("steps"))):
            if "true" not in (step.get("continue-on-error"), job.get("continue-on-error")):
                places = [step, *defaults] if "run" in step else [table(step.get("with"))]
                folder = next(filter(None, (text(place.get("working-directory")) for place in places)), "")
                given = variables(workflow.get("env"), job.get("env"), step.get("env"))
                source = text(step.get("run")) or _action(step)
                scripts.append(Script(source, inside("", folder), given, text(step.get("name"))))
        services = map(table, table(job.get("services")).values())
        yield Job(file, scripts, {text(each.get("image")): variables(each.get("env")) for each in services})


def _action(step: dict[str, Any]) -> str:
    command, inputs = _ACTIONS.get(text(step.get("uses")).partition("@")[0], ("", {}))
    return " ".join([command, *(text(table(step.get("with")).get(name, usual)) for name, usual in inputs.items())])


def _gitlab(file: str, document: dict[str, Any]) -> Iterator[Job]:
    """Travis's file is read as one such job."""
    for job in (document, *map(table, document.values())):
        if "script" in job and job.get("allow_failure") != "true":
            given = variables(document.get("variables"), job.get("variables"))
            lines = [text(line) for key in ("before_script", "script") for line in rows(job.get(key))]
            services = rows(job.get("services") or document.get("services"))
            images = [text(each) or text(table(each).get("name")) for each in services]
            yield Job(file, [Script("\n".join(lines), "", given)], dict.fromkeys(images, given))


def _circle(file: str, document: dict[str, Any]) -> Iterator[Job]:
    for job in map(table, table(document.get("jobs")).values()):
        first, *others = [table(each) for each in rows(job.get("docker"))] or [{}]
        scripts = []
        for run in (table(step).get("run") for step in rows(job.get("steps"))):
            given = variables(first.get("environment"), job.get("environment"), table(run).get("environment"))
            scripts.append(Script(text(run) or text(table(run).get("command")), "", given))
        yield Job(file, scripts, {text(each.get("image")): variables(each.get("environment")) for each in others})


def inside(folder: str, path: str) -> str:
    """A path from the root. The root itself is empty."""
    joined = posixpath.normpath(posixpath.join(folder, path))
    return "" if joined == "." else joined
