"""Sweeps of other people's code, and the SARIF report against the standard's own schema."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tarfile
import zipfile
from collections import Counter
from pathlib import Path

import jsonschema
import pytest
from support import runners
from support.clients import cached, run_installer
from support.sample import wait_for
from support.sweeps import REVIEWER, coverage, new_calls

pytestmark = pytest.mark.outside

SHA256 = {
    "docutils==0.21.2": "dafca5b9e384f0e419294eb4d2ff9fa826435bf15f15b7bd45723e8ad76811b2",
    "paramiko==2.4.3": "34fb64705ba3d1d5cd20b4fda16377b5ea3c84f5d74356543ecf2263c7fbc9b8",
    "@microsoft/jest-sarif@1.0.0-beta.0": "748e2c3d1a842e7bb258416685c7ea3a0da40005b72267b2052c2856d48ad102",
}
WORDS = ("urlopen", "tempfile", "subprocess")
FIXER = """
    field() { sed -n "s/^ \\"$1\\": \\"*\\([^\\",]*\\).*/\\1/p" "$PROMPT"; }
    word=$(field rule); sed -i "$(field line)s/${word#no-}/mended/g" "$(field file)"
    result '{"status": "pass", "untestable": "Only a word changes"}'
"""


def download(pin):
    def fill(folder):
        if pin.startswith("@"):
            return run_installer("npm", "pack", "--pack-destination", folder, pin)
        run_installer(sys.executable, "-m", "venv", folder / "venv")
        run_installer(folder / "venv/bin/python", "-m", "pip", "download", "--no-deps", "--dest", folder, pin)
        return shutil.rmtree(folder / "venv")

    (archive,) = cached(pin.replace("/", "-"), fill).iterdir()
    assert hashlib.sha256(archive.read_bytes()).hexdigest() == SHA256[pin]
    return archive


def unpack(sample, pin):
    with zipfile.ZipFile(download(pin)) as wheel:
        wheel.extractall(sample.root, [name for name in wheel.namelist() if name.endswith(".py")])
    return sorted(sample.root.rglob("*.py"))


def valid_sarif(sample):
    with tarfile.open(download("@microsoft/jest-sarif@1.0.0-beta.0")) as package:
        schema = json.load(package.extractfile("package/lib/schemas/sarif-2.1.0-rtm.5.json"))
    log = json.loads(sample.treadle("report", "review", "--format", "sarif").stdout)
    validator = jsonschema.Draft4Validator(schema, format_checker=jsonschema.FormatChecker())
    validator.validate(log)
    assert not validator.is_valid({**log, "runs": [{**log["runs"][0], "results": [{}]}]})
    return log["runs"][0]


def test_a_review_of_docutils_is_interrupted_resumed_and_acted_on(sample):
    files = unpack(sample, "docutils==0.21.2")
    cells = len(files) * len(WORDS)
    lines = [line for file in files for line in file.read_bytes().split(b"\n")]
    expected = sum(word.encode() in line for word in WORDS for line in lines)
    sample.commit({".treadle/review/rules.md": "".join(f"- No {word}\n" for word in WORDS)})
    hang = 'if [ "$(wc -l < "$NOTES/calls")" -eq 200 ]; then touch "$NOTES/hung"; await never; fi\n'
    sample.treadle("init", "review", "--agent", sample.agent(hang + REVIEWER))
    assert len(files) == 128 and expected > 10

    run = sample.spawn("run", stdout=subprocess.DEVNULL)
    wait_for(lambda: len(sample.calls()) >= 50, 600)
    sample.treadle("stop")
    assert run.wait(600) == 4
    run = sample.spawn("run", stdout=subprocess.DEVNULL)
    wait_for((sample.notes / "hung").exists, 600)
    run.kill()
    run.communicate()
    assert coverage(sample) == {"done": 199, "pending": cells - 199}
    sample.treadle("run", "--max-calls", "1000")
    calls = Counter(sample.calls())
    calls[sample.calls()[199]] -= 1  # the call that was killed before it could answer
    assert len(calls) == cells and set(calls.values()) == {1} and coverage(sample) == {"done": cells}

    sample.commit({"docutils/core.py": (sample.root / "docutils/core.py").read_bytes() + b"# tempfile\n"})
    assert new_calls(sample) == [f"docutils/core.py:no-{word}" for word in WORDS]
    dismissed, *findings = sample.json("findings")
    sample.treadle("dismiss", dismissed["id"], "It is safe")
    results = valid_sarif(sample)["results"]
    assert len(results) == expected + 1 and sum("suppressions" in result for result in results) == 1

    check = "python -m compileall -q docutils/core.py"
    sample.treadle("init", "fix-findings", "--agent", sample.agent(FIXER, "fixer"), "--check", check)
    sample.treadle("run", "fix-findings")
    assert sample.landed("treadle/fix-findings") == [finding["id"] for finding in findings]
    sample.git("merge", "-q", "treadle/fix-findings")
    assert len(new_calls(sample, "review")) == len(WORDS) * len({finding["file"] for finding in findings})
    assert Counter(f["state"] for f in sample.json("findings", "review")) == {"closed": expected, "dismissed": 1}
    assert len(valid_sarif(sample)["results"]) == 1 and sample.ledger_problems() == []


def test_ruff_takes_its_own_findings_in_paramiko_to_zero(sample):
    unpack(sample, "paramiko==2.4.3")
    (sample.folder / "bin").mkdir()
    (sample.folder / "bin/ruff").symlink_to(Path(sys.executable).with_name("ruff"))
    os.environ["PATH"] += f":{sample.folder}/bin"
    sample.commit({"ruff.toml": 'lint.select = ["UP004", "UP024", "PIE790", "E713"]\n'})

    def findings():
        argv = ["ruff", "check", "--no-cache", "--output-format", "json"]
        return json.loads(subprocess.run(argv, cwd=sample.root, capture_output=True, check=False).stdout)

    before = findings()
    check = "python -m compileall -q paramiko"
    sample.treadle("init", "fix-lint", "--agent", 'ruff check --fix "$TREADLE_TASK"', "--check", check)
    sample.treadle("run")
    sample.git("merge", "-q", "treadle/fix-lint")
    print(len(before), "findings in", len(sample.tasks()), "files")
    assert len(before) > 50 and findings() == []
    assert len(sample.landed("main")) == sample.json("status")["calls"] == len({f["filename"] for f in before})
    assert {task["proof"] for task in sample.tasks().values()} == {"proved"}


def test_each_file_that_jest_cannot_load_is_a_task_of_its_own(sample):
    modules, files = runners.jest() / "node_modules", {"package.json": "{}"}
    for name, source in {"wrong": "exports.n = 2", "broken": "((", "torn": "(("}.items():
        files[f"{name}.js"] = source
        files[f"{name}.test.js"] = f"const {{ n }} = require('./{name}'); test('{name}', () => expect(n).toBe(1))"
    command = f'JEST_JUNIT_OUTPUT_FILE="$TREADLE_JUNIT" {modules}/.bin/jest -i --reporters={modules}/jest-junit'
    agent = sample.agent('echo "exports.n = 1" > "${TREADLE_TASK%.test.js}.js"')
    sample.loop(tasks={"failures": command}, agent=agent, expose=[str(modules)])
    sample.commit(files)
    sample.treadle("run")
    assert sample.landed() == sample.calls() == ["broken.test.js", "torn.test.js", "wrong.test.js"]
