"""The loop files that `init` writes. Each is a folder here: `loop.md`, and the files that it needs.

In `loop.md`, a line such as `<agent>` stands for keys that `init` finds, and `<home>` for the loop's own folder.
"""

from pathlib import Path

RECIPES = {
    "backlog": "work through a task file",
    "issues": "turn labelled issues into pull requests",
    "design-review": "a design that you approve, the work, and a review",
    "review": "hold every file against every rule",
    "fix-findings": "fix what a review found",
    "fix-tests": "fix every failing test",
    "fix-lint": "take a linter's findings to zero",
    "migrate": "rid each file of an old name",
    "optimise": "improve a number, try after try",
    "docs": "write a manual, a chapter a task",
    "batch": "turn rows into schema-checked data",
    "evals": "score cases by prompt variants",
    "research": "gather checked sources until nothing is new",
    "brief": "write a daily note",
}


def files_of(recipe: str) -> dict[str, str]:
    folder = Path(__file__).with_name(recipe)
    paths = (path for path in sorted(folder.rglob("*")) if path.is_file() and "__pycache__" not in path.parts)
    # Scripts end in .txt here, since they are the user's programs and not Treadle's modules.
    return {str(path.relative_to(folder)).removesuffix(".txt"): path.read_text(encoding="utf-8") for path in paths}
