"""Each recipe, from `init` to its end, with a scripted agent."""

import json
import os
import sys
import threading
from datetime import date, timedelta
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
from support import gitea
from support.sweeps import coverage, new_calls, says
from support.team import AGENT, CONTRACT, Team

from treadle.starter.recipes import RECIPES, files_of

PASS = says('{"status": "pass"}')
MAKE = {"Makefile": b"test:\n\ttest ! -e broken\n"}


def init(sample, recipe, script, *options):
    return sample.treadle("init", recipe, "--agent", sample.agent(script, recipe), *options).stdout


@pytest.mark.parametrize("recipe", RECIPES)
def test_each_says_what_repeats_what_verifies_it_and_when_it_stops(recipe):
    text = files_of(recipe)["loop.md"]
    assert all(f"# {word}: " in text for word in ("Repeats", "Verified by", "Stops")) and text.count("\n") < 20
    assert f"`{recipe}`" in (Path(__file__).parents[2] / "docs/recipes.md").read_text()


def test_backlog(sample):
    sample.commit({"TODO.md": "- [ ] one\n", **MAKE})
    init(sample, "backlog", "echo 1 > one.txt")
    sample.treadle("run")
    assert sample.landed("treadle/backlog") == ["one"]


@pytest.mark.outside
def test_issues(sample):
    with gitea.serving() as server:
        forge = gitea.Repository(server, sample)
        os.environ.update(forge.env)
        sample.commit(MAKE)
        init(sample, "issues", AGENT)
        Team(sample, forge).push()
        forge.settle()
        forge.file_issue("First", CONTRACT)
        sample.treadle("run", code=3)
        (pull,) = forge.pulls()
        forge.merge(pull["number"])
        sample.treadle("run")
        assert sample.outcomes() == {"1": "done"} and (sample.root / ".gitea/ISSUE_TEMPLATE/treadle.yml").exists()


@pytest.mark.slow
def test_design_review(sample):
    sample.commit({"TODO.md": "- [ ] one\n", **MAKE})
    plan = says('{"status": "pass", "data": {"plan": "Write one.txt"}}')
    init(
        sample, "design-review", f"case $TREADLE_ROLE in planner) {plan};; worker) echo 1 > one.txt;; *) {PASS};; esac"
    )
    sample.treadle("run", code=3)
    sample.treadle("approve", "one")
    sample.treadle("run")
    assert sample.roles() == ["planner", "reviewer", "worker", "reviewer"]
    assert sample.landed("treadle/design-review") == ["one"]


@pytest.mark.slow
def test_review_then_fix_findings(sample):
    sample.commit({"app.py": "pass\n", "notes.txt": "x", **MAKE})
    found = says('{"status": "fail", "findings": [{"file": "app.py", "line": 1, "message": "It hides errors"}]}')
    init(sample, "review", f'case "$TREADLE_TASK $(cat app.py)" in *errors*pass) {found};; *) {PASS};; esac')
    assert len(new_calls(sample)) == 3 and coverage(sample) == {"done": 3}
    init(sample, "fix-findings", "echo raise > app.py")
    sample.treadle("run", "fix-findings")
    sample.git("merge", "-q", "treadle/fix-findings")
    sample.treadle("run", "review")
    assert [finding["state"] for finding in sample.json("findings", "review")] == ["closed"]


@pytest.mark.slow
def test_fix_tests(sample):
    sample.commit({"calc.py": "N = 1\n", "test_calc.py": "from calc import N\n\ndef test_n():\n    assert N == 2\n"})
    init(sample, "fix-tests", "echo 'N = 2' > calc.py")
    assert new_calls(sample) == ["test_calc.py"] and "assert 1 == 2" in sample.prompts()[0]
    assert sample.tasks()["test_calc.py"]["proof"] == "proved"


@pytest.mark.slow
def test_fix_lint(sample):
    sample.commit({".gitignore": ".venv\n", "a.py": "import os\n", "ok.py": "", **MAKE})
    (sample.root / ".venv/bin").mkdir(parents=True)
    (sample.root / ".venv/bin/ruff").symlink_to(Path(sys.executable).with_name("ruff"))
    init(sample, "fix-lint", ': > "$TREADLE_TASK"')
    assert new_calls(sample) == ["a.py"] and "a.py:1: F401" in sample.prompts()[0]
    assert sample.landed("treadle/fix-lint") == ["a.py"]


@pytest.mark.slow
def test_migrate(sample):
    sample.commit({"a.py": "it's old\n", "src/b c.py": "it's old\nit's old\n", "new.py": "new\n", **MAKE})
    init(sample, "migrate", 'sed -i "${TREADLE_ATTEMPT}s/old/new/" "$TREADLE_TASK"', "--tasks", "it's old")
    assert new_calls(sample) == ["a.py", "src/b c.py", "src/b c.py"]
    assert sample.show("src/b c.py", "treadle/migrate") == "it's new\nit's new"
    sample.git("merge", "-q", "treadle/migrate")
    assert new_calls(sample) == []


@pytest.mark.slow
def test_docs(sample):
    sample.commit({"app.py": ""})
    script = """
        mkdir -p docs; link=../app.py; [ "$TREADLE_TASK$TREADLE_ATTEMPT" = architecture1 ] && link=../gone.py
        { echo "# A chapter"; seq 60; echo "[code]($link)"; } > "docs/$TREADLE_TASK.md"; echo raw-output
        result "{\\"status\\": \\"pass\\", \\"summary\\": \\"All about $TREADLE_TASK\\"}"
    """
    init(sample, "docs", script)
    sample.commit()
    assert new_calls(sample) == ["getting-started", "architecture", "architecture", "index"]
    assert "lead nowhere: ../gone.py" in sample.prompts()[2]
    assert "All about architecture" in sample.prompts()[3] and "raw-output" not in sample.prompts()[3]


def test_batch(sample):
    sample.commit()
    good, bad = (says(f'{{"status": "pass", "data": {{"category": "{c}", "urgent": true}}}}') for c in ("bug", "oops"))
    init(sample, "batch", f'if [ "$TREADLE_TASK$TREADLE_ATTEMPT" = 21 ]; then {bad}; else {good}; fi')
    assert new_calls(sample) == ["1", "2", "2"]
    assert '"enum"' in sample.prompts()[0] and "data.category: 'oops' is not one of" in sample.prompts()[2]
    assert [task["data"] for task in sample.json("report")["tasks"]] == [{"category": "bug", "urgent": True}] * 2
    assert "| 2 | bug | true |" in sample.treadle("report").stdout


@pytest.mark.slow
def test_evals(sample):
    sample.commit()
    yes, no = (says(f'{{"status": "pass", "data": {{"answer": "{a}", "score": 1}}}}') for a in ("Positive", "negative"))
    init(sample, "evals", f'if grep -q sarcasm "$PROMPT" && grep -q deleted "$PROMPT"; then {no}; else {yes}; fi')
    assert len(new_calls(sample)) == 4
    report = sample.treadle("report").stdout
    assert "| careful | 1.00 | 2 of 2 |\n| plain | 0.50 | 2 of 2 |" in report and "| sarcasm | 1 | 0 |" in report
    sample.write({".treadle/evals/prompts/plain.md": "Mind sarcasm."})
    assert [task.partition("-")[0] for task in new_calls(sample)] == ["plain", "plain"]
    assert [score["mean"] for score in sample.json("report")["scores"]] == [1, 1]


@pytest.fixture
def site(tmp_path):
    (tmp_path / "site").mkdir()
    for page in "ab":
        (tmp_path / f"site/{page}.html").write_text("<p>The <b>library</b> has a flaw\n in it&rsquo;s parser.</p>")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.slow
def test_research(sample, site):
    def source(page, days=0, quote="The library has a flaw in it's parser."):
        return {"url": f"{site}/{page}.html", "date": str(date.today() - timedelta(days)), "quote": quote, "claim": "c"}

    made_up = [source("gone"), source("a", -5), source("a", 999), source("a", quote="Words that are not on the page")]
    for number, sources in enumerate([made_up, [source("a")], [source("a")], [source("b")], [], [source("b")]], 1):
        (sample.notes / f"{number}.json").write_text(json.dumps({"status": "pass", "data": {"sources": sources}}))
    sample.commit()
    init(sample, "research", 'cat "$NOTES/$TREADLE_ATTEMPT.json"')
    assert len(new_calls(sample)) == 6
    told = ("cannot be fetched", "in the future", "more than 730 days ago", "not on that page")
    assert all(words in sample.prompts()[1] for words in told) and "a.html" in sample.prompts()[3]
    assert sample.json("report")["tasks"][0]["data"] == {"sources": [source("a"), source("b")]}
    assert new_calls(sample) == []


@pytest.mark.slow
def test_research_reads_a_page_by_the_charset_that_it_declares(sample, site, tmp_path):
    quote = "第Ⅲ版の手順②は、先月の監査の指摘を受けて髙橋さんが全面的に改訂した。"
    (tmp_path / "site/old.html").write_bytes(f'<META CHARSET="x-sjis"><p>{quote}'.encode("cp932"))
    source = {"url": f"{site}/old.html", "date": str(date.today()), "quote": quote, "claim": "c"}
    (sample.notes / "result.json").write_text(json.dumps({"status": "pass", "data": {"sources": [source]}}))
    sample.commit()
    init(sample, "research", 'cat "$NOTES/result.json"')
    sample.treadle("run")
    assert sample.json("report")["tasks"][0]["data"] == {"sources": [source]}


@pytest.mark.slow
def test_brief(sample):
    sample.commit({"notes.md": "x"})
    init(sample, "brief", 'mkdir -p briefs; echo news > "briefs/$TREADLE_TASK.md"')
    (day,) = new_calls(sample)
    assert abs((date.fromisoformat(day) - date.today()).days) <= 1
    assert sample.show(f"briefs/{day}.md", "treadle/brief") == "news" and day not in new_calls(sample)


def test_init_replaces_no_file(sample):
    sample.commit({"a.py": "", ".treadle/mine/rules.md": "- My rule\n"})
    assert "Kept your .treadle/mine/rules.md" in init(sample, "review", PASS, "--name", "mine")
    assert list(sample.tasks()) == ["a.py:my-rule"]
