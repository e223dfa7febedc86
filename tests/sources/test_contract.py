"""The contract in an issue's body or a task's own file."""

import subprocess

import pytest

from treadle.errors import TreadleError
from treadle.sources.contract import contract_in

FORM = """\
### Goal

Drop the old client.

### Check

```shell
make test
! git grep -q old_client
```

### Scope

- `lib/`
- `app/*.rb`

### After

_No response_

### Priority

High
"""


def read(markdown, file):
    contract = contract_in(markdown, file)
    return contract.fields(), contract.prose(), contract.warnings


def fields(markdown):
    return read(markdown, "issue")[0]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_an_issue_form(newline):
    assert read(FORM.replace("\n", newline), "issue") == (
        {"check": ["make test", "! git grep -q old_client"], "scope": ["lib/", "app/*.rb"], "priority": "High"},
        "### Goal\n\nDrop the old client.",
        [],
    )


@pytest.mark.parametrize(
    "markdown",
    [
        "- check: `make test`\n- scope: `lib/`",
        "**Check**: `make test`\n\n**SCOPE:** `lib/`",
        "完了条件：`make test`\n・触ってよいファイル： `lib/`",
        "## 完了条件\n- [ ] `make test`\n## 触ってよいファイル（任意）\n```\nlib/\n```",
        "Check:\n- `make test`\n\nScope:\n- lib/",
        "- check:\n  ```sh\n  # the tests\n  make test\n  ```\n- scope:\n  - `lib/`",
        "## **Checks:**\n```console\n$ make test\nok\n```\n- scope: `lib/`",
    ],
)
def test_ways_to_write_a_key(markdown):
    assert read(f"Do it.\n\n{markdown}", "issue") == ({"check": ["make test"], "scope": ["lib/"]}, "Do it.", [])


@pytest.mark.parametrize(
    "markdown",
    [
        "Check: the page loads",
        "Check: that `Cart.clear` is not called",
        "## Check\nmake sure it works",
        "## Check\n```python\nassert works()\n```",
        "- check:\n  - it works",
    ],
)
def test_prose_is_kept_and_never_run(markdown):
    warning = "issue:1: `check` is read as prose; put its value, alone, in backticks"
    assert read(markdown, "issue") == ({}, markdown, [warning])


@pytest.mark.parametrize(
    "markdown",
    [
        "## Before\n```\nf(1)\n```\n## After\n```\nf(2)\n```",
        "## Given\na cart\n## When\n`pay`\n## Then\nit is empty",
        "Before: the page is slow\nAfter: it is quick",
        "- **Given**: a cart\n- **When**: `pay`\n- **Then**: it is empty",
        "## Plan\n- `a.py`\n- `b.py`",
        "```\n- check: `false`\n\n\n\tindented\n```",
    ],
)
def test_what_only_looks_like_a_key(markdown):
    assert read(markdown, "issue") == ({}, markdown, [])


def test_a_key_in_lower_case_is_a_key_even_in_a_story():
    assert fields("Before: it is slow\n- after: `setup`") == {"after": ["setup"]}


def test_prose_beside_values_stays_under_its_heading():
    assert read("## Check\n- `make test`\n- It feels quick", "issue") == (
        {"check": ["make test"]},
        "## Check\n- It feels quick",
        [],
    )


def test_a_comment_is_neither_contract_nor_prose():
    assert read("Do it.\n<!--\n- check: `false`\n-->", "issue") == ({}, "Do it.", [])


def test_other_fields_are_kept_but_progress_is_not_taken_from_prose():
    assert fields("- owner: `web`\n- status: `500`\n- after: #12, #14") == {"owner": "web", "after": ["#12", "#14"]}


@pytest.mark.parametrize(
    ("code", "count", "passes"),
    [
        ("false\ntrue", 2, False),
        ("test a \\\n  = a &&\n  true", 1, True),
        ('x=1\ntest "$x" = 1', 1, True),
        ("cd /\nfalse\ntrue", 1, False),
        ("cd /\n! true\ntrue", 1, False),
        ("if true; then\n  true\nfi", 1, True),
        ("test 'a\nb' != a", 1, True),
    ],
)
def test_a_failure_on_any_line_of_a_block_counts(code, count, passes):
    checks = fields(f"## Check\n```sh\n{code}\n```")["check"]
    assert len(checks) == count
    assert all(subprocess.run(["sh", "-c", check], check=False).returncode == 0 for check in checks) == passes


@pytest.mark.parametrize(
    ("markdown", "cause"),
    [("\n- check: `make", "not closed"), ("- id: a\n- id: b", "more than one"), ("\n```", "never")],
)
def test_mistakes_name_their_line(markdown, cause):
    with pytest.raises(TreadleError, match=f"issue:2: .*{cause}"):
        read(markdown, "issue")
