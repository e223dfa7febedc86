"""Changing one task's contract, and nothing else."""

import pytest

from treadle.errors import TreadleError
from treadle.sources.amend import amend

NEW = {"check": ["make a", "echo `date`"], "scope": ["lib/", "文書/"]}


def amended(folder, name, text, task="a", fields=NEW):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(text.encode())
    result = amend(folder, name, task, fields).decode()
    assert (folder / name).read_bytes() == text.encode()
    return result


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "- [ ] A\n\n- [ ] B\n",
            "- [ ] A\n  - check: `make a`\n  - check: `` echo `date` ``\n  - scope: `lib/`, `文書/`\n\n- [ ] B\n",
        ),
        (
            "\ufeff# Plan\r\n1. [ ] A",
            "\ufeff# Plan\r\n1. [ ] A\r\n   - check: `make a`\r\n   - check: `` echo `date` ``\r\n"
            "   - scope: `lib/`, `文書/`",
        ),
        (
            "* [ ] A\n\t* **Scope**:\n\t\t* `x`\n\t\t* `y`\n\t* Check: it loads\n* [ ] B\n\t* scope: `x`\n",
            "* [ ] A\n\t* **Scope**: `lib/`, `文書/`\n\t* Check: it loads\n\t* check: `make a`\n"
            "\t* check: `` echo `date` ``\n* [ ] B\n\t* scope: `x`\n",
        ),
        (
            "- [ ] A\n  - 完了条件：`x`\n  - note\n  - check: `y`\n  - allow: `z`\n",
            "- [ ] A\n  - 完了条件：`make a`\n  - 完了条件：`` echo `date` ``\n  - note\n  - allow: `z`\n"
            "  - scope: `lib/`, `文書/`\n",
        ),
    ],
)
def test_a_checklist(tmp_path, before, after):
    assert amended(tmp_path, "TODO.md", before) == after


def test_no_values_remove_a_key(tmp_path):
    assert amended(tmp_path, "TODO.md", "- [ ] A\n  - scope: `x`\n", fields={"scope": [], "allow": []}) == "- [ ] A\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('["A", "B"]', '[{"title": "A", "check": ["make a", "echo `date`"], "scope": ["lib/", "文書/"]}, "B"]'),
        (
            '[{\r\n\t"Scope": "x",\r\n\t"title": "A"\r\n}]',
            '[{\r\n\t"Scope": ["lib/", "文書/"],\r\n\t"title": "A",\r\n\t"check": ["make a", "echo `date`"]\r\n}]',
        ),
    ],
)
def test_json(tmp_path, before, after):
    assert amended(tmp_path, "tasks.json", before) == after


@pytest.mark.parametrize(
    ("task", "fields", "cause"),
    [
        ("b", NEW, "no task here has the id `b`"),
        ("a", {"check": ["x\n- [ ] y"]}, "one line"),
        ("a", {"scope": ["{a,b}"]}, "braces"),
        ("a", {"title": ["x"]}, "cannot be amended"),
    ],
)
def test_refusals(tmp_path, task, fields, cause):
    with pytest.raises(TreadleError, match=cause):
        amended(tmp_path, "TODO.md", "- [ ] A\n", task, fields)
