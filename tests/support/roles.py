"""Shell scripts that play the planner and the reviewer."""

import json
import shlex

PASS = {"status": "pass", "confidence": 0.9}
WORKER = """echo "version $TREADLE_ATTEMPT" > "$TREADLE_TASK.txt"; result '{"status": "pass", "summary": "trust me"}'"""
PLANNER = """result "{\\"status\\": \\"pass\\", \\"data\\": {\\"plan\\": \\"Design number $TREADLE_ATTEMPT\\"}}" """


def rejection(message, **fields):
    return {"status": "fail", "confidence": 0.9, "findings": [{"message": message, **fields}]}


def in_turn(*results):
    """A script that gives each result in turn, and then the last again."""
    cases = [*map(str, range(1, len(results))), "*"]
    lines = (f"{case}) result {shlex.quote(json.dumps(given))} ;;" for case, given in zip(cases, results, strict=True))
    return "\n".join(["case $TREADLE_ATTEMPT in", *lines, "esac"])


def says(**fields):
    """A command that gives a passing result with these fields."""
    return f"result {shlex.quote(json.dumps({'status': 'pass', **fields}))}"
