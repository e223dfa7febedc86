"""The task files that `init` finds."""

import pytest
from support.task_files import TaskFiles

from treadle.sources.discover import find_task_files

OPEN = "- [ ] A\n"


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("Todo.md", OPEN),
        ("specs/001-albums/tasks.md", OPEN),
        (".kiro/specs/albums/tasks.md", OPEN),
        ("@fix_plan.md", OPEN),
        (".ralph/fix_plan.md", OPEN),
        ("scripts/ralph/prd.json", {"userStories": [{"title": "A", "passes": False}]}),
        (".taskmaster/tasks/tasks.json", {"master": {"tasks": [{"id": 1, "title": "A"}]}}),
        (".beads/issues.jsonl", '{"id": "x-1", "title": "A", "status": "open"}\n'),
        ("tasks.jsonl", '"A"\n'),
        ("tasks.csv", "title\nA\n"),
        ("backlog/tasks/", {"a.md": "---\nstatus: To Do\n---\n"}),
    ],
)
def test_each_format_is_found(tmp_path, path, content):
    TaskFiles(tmp_path, path, content)
    assert find_task_files(tmp_path)[0] == [path]


def test_the_latest_spec_comes_first_and_what_offers_no_work_is_left_out(tmp_path):
    others = {
        "specs/9-old/tasks.md": OPEN,
        "specs/10-new/tasks.md": OPEN,
        "specs/11-finished/tasks.md": "- [x] A\n",
        "specs/README.md": OPEN,
        "tasks.json": "{",
        "tasks/notes.md": "# Notes on the build's tasks\n",
    }
    TaskFiles(tmp_path, "PLAN.md", OPEN, **others)
    assert find_task_files(tmp_path)[0] == ["specs/10-new/tasks.md", "specs/9-old/tasks.md", "PLAN.md"]
