"""Scripted agents for sweeps."""

import shlex

# Reports each line that holds the last word of its rule's id. A cell's id is FILE:RULE.
REVIEWER = """
file=${TREADLE_TASK%:*} word=${TREADLE_TASK##*[-:]}
found=$(grep -n -- "$word" "$file" | sed 's|:.*||' | while read -r line; do
  printf ',{"file": "%s", "line": %s, "severity": "high", "message": "It has %s"}' "$file" "$line" "$word"; done)
result "{\\"status\\": \\"pass\\", \\"findings\\": [${found#,}]}"
"""


def says(result):
    return f"result {shlex.quote(result)}"


def review(sample, contents, script=REVIEWER, name="work", **tasks):
    tasks = {"files": "*.py", "rules": ["No print", "No eval"], **tasks}
    tasks = {key: value for key, value in tasks.items() if value is not None}
    sample.loop(name, tasks=tasks, edit=False, agent=sample.agent(script, name), sandbox="off")
    return sample.commit(contents)


def new_calls(sample, *args, **options):
    """The tasks that one more run calls."""
    before = len(sample.calls())
    sample.treadle("run", *args, **options)
    return sample.calls()[before:]


def coverage(sample, *loop):
    return {name: n for name, n in sample.json("report", *loop)["coverage"].items() if n and name != "total"}


def places(sample, *loop):
    return sorted((f["file"], f["line"], f["state"]) for f in sample.json("findings", *loop))
