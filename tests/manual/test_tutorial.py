"""The tutorial's commands are run, and print what it says."""

import re
import subprocess
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


def plain(text):
    return re.sub(r" +", " ", re.sub(r"\b[0-9a-f]{10}\b", "COMMIT", text))


@pytest.mark.parametrize("page", ["tutorial.md", "tutorial.ja.md"])
@pytest.mark.slow
def test_the_tutorial_ends_with_merged_and_proved_commits(tmp_path, page):
    for key, value in (("user.name", "Test"), ("user.email", "test@example.com")):
        subprocess.run(["git", "config", "--global", key, value], check=True)
    folder, printed = tmp_path, ""
    blocks = re.findall(r"^```(sh|text)\n(.*?)^```$", (DOCS / page).read_text(), re.S | re.M)
    for kind, block in blocks:
        if kind == "sh":
            ran = subprocess.run(["sh", "-ec", block], cwd=folder, capture_output=True, text=True)
            assert ran.returncode == (3 if block == "treadle run\n" else 0), ran
            folder, printed = tmp_path / "shop", plain(ran.stdout)
        else:
            assert [line for line in plain(block).splitlines() if line not in printed] == [], printed
    proofs = subprocess.check_output(["git", "log", "--format=%B", "main"], cwd=folder, text=True)
    assert proofs.count("Treadle-Proof: proved") == 2
