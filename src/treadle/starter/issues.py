"""`treadle init issues`: the loop's keys, and a form that asks for an issue's contract."""

from typing import Any

from treadle.forges.address import GITHUB, of_origin
from treadle.project.context import Project
from treadle.sources.issues import LABEL

# GitHub, Gitea and Forgejo all read this format, and write each field as a heading with the answer under it.
_FORM = f"""\
name: Task for Treadle
description: A change that a coding agent makes and that checks verify
labels: [{LABEL}]
body:
  - type: textarea
    id: goal
    attributes:
      label: Goal
      description: What is true once this is done?
    validations:
      required: true
  - type: textarea
    id: scope
    attributes:
      label: Scope
      description: The files that may change, one gitignore-style pattern a line. Leave it empty for the loop's scope.
      placeholder: |
        src/export/
        tests/
      render: text
  - type: textarea
    id: checks
    attributes:
      label: Checks
      description: Shell commands, one a line, that fail now and exit 0 once the goal is met.
      placeholder: pytest -q tests/test_export.py
      render: shell
"""


def issue_recipe(project: Project) -> tuple[dict[str, Any], dict[str, str]]:
    """The loop's keys, and further files by their path. It asks nothing of the forge."""
    address = of_origin(project.repo)
    name = f"{address.owner}/{address.name}" if address.site == GITHUB else address.url
    keys = {"tasks": {address.kind: name, "label": LABEL}, "deliver": "pr"}
    return keys, {f".{address.kind}/ISSUE_TEMPLATE/treadle.yml": _FORM}
