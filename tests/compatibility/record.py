"""Stores what this release writes and prints, in a folder named for its version. Run it once for each release."""

import json
import os
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from support import github
from support.environment import isolated, link_tools
from support.sample import Sample

AGENT = """
prompt=$(cat)
say() { printf '%s' "$1" > "$TREADLE_RESULT"; }
case "$TREADLE_ROLE:$TREADLE_TASK" in
  reviewer:*) say '{"status": "pass", "confidence": 0.9}' ;;
  *:asks) case "$prompt" in
      *Commas*) touch answered ;;
      *) touch begun; say '{"status": "needs_human", "question": "Commas or dots?"}' ;;
    esac ;;
  *:fails) echo "$TREADLE_ATTEMPT" > broken ;;
  *:held) echo changed > guarded.txt ;;
  *:TODO.md*) say '{"status": "fail", "findings": [{"file": "TODO.md", "line": 1, "message": "Vague"}]}' ;;
  *) touch "$TREADLE_TASK.txt"
     say '{"status": "pass", "usage": {"cost_usd": 0.25, "input_tokens": 90, "output_tokens": 10}}' ;;
esac
"""
TASKS = """
- [ ] 完了する
  - id: `lands`
  - check: `test -e lands.txt`
- [ ] asks
- [ ] fails
- [ ] held
- [ ] unwanted
- [ ] later
  - after: `asks`
"""
COMMANDS = (
    *("tasks work", "status work", "inbox", "show work/lands", "show work/held", "decisions", "log work", "lint work"),
    *("tasks review", "findings review"),
    *("tasks pulls", "log pulls", "report pulls", "tasks steps", "report work"),
)


def record(folder, into):
    sample = Sample(folder)
    shared = {"agent": "sh agent.sh", "sandbox": "off"}
    keys = {"check": "test ! -e broken", "protect": "guarded.txt", "limits": {"attempts": 2, "time": "1h30m"}}
    sample.loop(tasks="TODO.md", reviewer="sh agent.sh", instructions="Mind {{ task.id }}.\n", **shared, **keys)
    sample.loop("review", tasks={"files": "TODO.md"}, edit=False, **shared)
    sample.loop("pulls", tasks="PULLS.md", deliver="pr", check="true", **shared)
    sample.loop("steps", tasks="STEPS.md", check="true", sandbox="off")
    lists = {"TODO.md": TASKS, "PULLS.md": "- [ ] merged\n- [ ] open\n", "STEPS.md": "- [ ] handed out\n"}
    sample.commit({**lists, "agent.sh": AGENT}, "Start")
    sample.treadle("skip", "work/unwanted", "--note", "Not ours")
    sample.treadle("add", "queued", "--loop", "work", "--after", "held")
    sample.treadle("run", "work", code=3)
    sample.treadle("run", "review")
    with github.serving(sample) as forge:
        os.environ.update(forge.env)
        sample.git("push", "-q", forge.push_url, "main")
        sample.treadle("run", "pulls", code=4)
        forge.merge(forge.pulls()[0]["number"])
        sample.treadle("run", "pulls", code=3)
    sample.treadle("next", "steps")

    def placeless(text):
        return text.replace(str(folder), "/recorded")

    into.mkdir()
    printed = {command: sample.json(*command.split(), code=None) for command in COMMANDS}
    (into / "printed.json").write_text(placeless(json.dumps(printed, ensure_ascii=False, indent=1)) + "\n")
    for job in ("tick", "health"):
        line = sample.treadle(job, "--print", "cron").stdout.splitlines()[-1]
        (into / f"{job}.cron").write_text(placeless(line).replace(sys.executable, "/recorded/python") + "\n")
    (into / "repository.export").write_bytes(subprocess.check_output(["git", "fast-export", "--all"], cwd=sample.root))
    with closing(sqlite3.connect(sample.root / ".git/treadle/ledger.db")) as ledger:
        (number,) = ledger.execute("PRAGMA user_version").fetchone()
        (into / "ledger.sql").write_text(
            placeless("\n".join([*ledger.iterdump(), f"PRAGMA user_version = {number};\n"]))
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        tools, home = Path(scratch, "tools"), Path(scratch, "home")
        tools.mkdir()
        home.mkdir()
        link_tools(tools)
        os.environ.clear()
        os.environ.update(isolated(tools, home))
        record(Path(scratch), Path(__file__).with_name(version("treadle")))
