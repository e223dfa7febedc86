"""A sample repository for the fault tests: commands run in this process, and the sandbox is off unless asked for."""

import gc
import io
import json
import os
import shlex
import subprocess
import textwrap
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from support.sample import Sample
from treadle.cli import main

PYTEST = "pytest -q -p no:cacheprovider"
JUNIT = f'{PYTEST} --junitxml="$TREADLE_JUNIT"'


def put(files):
    """A script that writes these files, or deletes those given as None."""
    lines = []
    for name, content in files.items():
        path = shlex.quote(name)
        if content is None:
            lines.append(f"rm -r {path}")
        else:
            folder = shlex.quote(os.path.dirname(name) or ".")
            text = textwrap.dedent(content).lstrip("\n").replace("\\", "\\\\").replace("\n", "\\n")
            lines.append(f"mkdir -p {folder}; printf %b {shlex.quote(text)} > {path}")
    return "\n".join(lines)


def says(**fields):
    """The end of a script that gives this result."""
    return f"\nresult {shlex.quote(json.dumps({'status': 'pass', **fields}))}"


def task(name="a", **keys):
    """One item of a checklist."""
    return f"- [ ] {name}\n" + "".join(f"  - {key}: `{value}`\n" for key, value in keys.items())


class Scene(Sample):
    sandbox = "off"

    def loop(self, name="work", instructions="", **keys):
        super().loop(name, instructions, **{"sandbox": self.sandbox, **keys})

    def treadle(self, *args, code=0, **options):
        if options:
            return super().treadle(*args, code=code, **options)
        streams = [io.TextIOWrapper(io.BytesIO(), write_through=True) for _ in range(2)]
        with redirect_stdout(streams[0]), redirect_stderr(streams[1]):
            exit_code = main(["-C", str(self.root), *args])
        out, err = (stream.buffer.getvalue().decode() for stream in streams)
        assert "fault in Treadle" not in err, err
        assert code in (None, exit_code), f"exit {exit_code}\n{out}\n{err}"
        return subprocess.CompletedProcess(args, exit_code, out, err)

    def one_try(self, script, files=None, tasks=None, **keys):
        """Run one attempt at task `a`, and return how it ended. Only a task that is done has a commit."""
        keys["limits"] = {"attempts": 1, **keys.get("limits", {})}
        self.start_with(tasks or ["a"], script, files, **keys)
        ran = self.treadle("run", code=None)
        outcome = self.outcomes()["a"]
        assert ran.returncode == (0 if outcome == "done" else 3), ran
        assert self.landed() == (["a"] if outcome == "done" else [])
        return outcome

    def survivors(self):
        gc.collect()  # a runner in this process keeps its git helpers until it is collected
        return super().survivors()

    def detail(self, name="a"):
        return next(item["detail"] for item in self.json("inbox") if item["id"] == name)

    def kept(self):
        """The refs that hold attempts' work."""
        return self.git("for-each-ref", "--format=%(refname)", "refs/treadle/work/attempts").split()

    def logs(self):
        return [path for path in (self.root / ".git/treadle").rglob("*") if path.suffix in (".log", ".md")]

    def slots(self):
        return sorted(path.parent for path in Path.home().glob("cache/treadle/workspaces/*/*/*/work"))

    def note(self, name):
        return (self.notes / name).read_text().strip()

    def passes_in_a_clone(self, check, revision="treadle/work"):
        clone = self.folder / f"clone-{os.urandom(4).hex()}"
        self.git("clone", "-q", "--no-checkout", str(self.root), str(clone))
        self.git("checkout", "-q", self.git("rev-parse", revision), cwd=clone)
        return subprocess.run(check, shell=True, cwd=clone, capture_output=True, check=False).returncode == 0
